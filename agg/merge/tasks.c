/* Which of a node's tasks are ranks of the report. */
#include "agg/analysis/known.h"
#include "agg/merge/node.h"

static int compare_processes(const void *left, const void *right)
{
    const struct node_task *a = left, *b = right;

    if (a->step != b->step)
        return ARRAY_ORDER(a->step, b->step);
    if (a->task.id != b->task.id)
        return ARRAY_ORDER(a->task.id, b->task.id);
    if (a->task.pid != b->task.pid)
        return ARRAY_ORDER(a->task.pid, b->task.pid);
    return ARRAY_ORDER(a->offset, b->offset);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct node_task *a = left, *b = right;
    int32_t a_rank = a->rank != JM_NONE ? a->rank : a->task.id;
    int32_t b_rank = b->rank != JM_NONE ? b->rank : b->task.id;

    if (a->step != b->step || a_rank == b_rank)
        return compare_processes(left, right);
    return ARRAY_ORDER(a_rank, b_rank);
}

static bool is_same_task(const struct node_task *a, const struct node_task *b)
{
    return a->step == b->step && a->task.id == b->task.id;
}

/* A process that outlived a collector is recorded twice. The later record is
 * kept, unless only the earlier one has the figures of the MPI library.
 */
static void drop_repeats(struct array *array)
{
    struct node_task *tasks = array->items;
    size_t kept = 0;

    for (size_t i = 0; i < array->count; i++) {
        struct node_task *last = &tasks[kept ? kept - 1 : 0];

        if (kept == 0 || !is_same_task(last, &tasks[i])
            || last->task.pid != tasks[i].task.pid
            || last->step_offset == tasks[i].step_offset)
            tasks[kept++] = tasks[i];
        else if (tasks[i].has_rank_record || !last->has_rank_record)
            *last = tasks[i];
        else
            last->task.wait_status = tasks[i].task.wait_status;
    }
    array->count = kept;
}

static bool is_mere_launcher(const struct node_task *task)
{
    return (task->task.flags & JM_TASK_LAUNCHER) && task->rank == JM_NONE;
}

/* Only a parent learns an exit status, but a wrapper passes its child's on. */
static void inherit_status(struct node_task *family, size_t count)
{
    const struct node_task *launcher = NULL;
    struct node_task *heir = NULL;
    size_t heirs = 0;

    for (size_t i = 0; i < count; i++) {
        if (!is_mere_launcher(&family[i])) {
            heir = &family[i];
            heirs++;
        } else if (!(family[i].task.flags & JM_TASK_DESCENDANT)) {
            launcher = &family[i];
        }
    }
    if (launcher && heirs == 1 && heir->task.wait_status < 0)
        heir->task.wait_status = launcher->task.wait_status;
}

/* A launcher gets no row. Yet a batch script may run much besides its ranks, so
 * the rest of its CPU time counts for the job.
 */
static void add_launcher_cpu(struct job_tables *job,
                             const struct node_task *family, size_t count)
{
    double rest_s = 0;

    for (size_t i = 0; i < count; i++) {
        double cpu_s = part_amount(family[i].task.cpu_s);

        if (!is_mere_launcher(&family[i]))
            rest_s -= cpu_s;
        else if (!(family[i].task.flags & JM_TASK_DESCENDANT))
            rest_s += cpu_s;
    }
    if (rest_s > 0)
        known_add(&job->row.cpu_s, rest_s);
}

void node_choose_tasks(struct node *node)
{
    struct node_task *tasks = node->tasks.items;
    size_t kept = 0;

    array_sort(&node->tasks, sizeof(*tasks), compare_processes);
    drop_repeats(&node->tasks);
    node_find_memory_peak(node);
    for (size_t first = 0, end = 0; first < node->tasks.count; first = end) {
        while (end < node->tasks.count
               && is_same_task(&tasks[first], &tasks[end]))
            end++;
        inherit_status(&tasks[first], end - first);
        add_launcher_cpu(node->job, &tasks[first], end - first);
    }
    for (size_t i = 0; i < node->tasks.count; i++)
        if (!is_mere_launcher(&tasks[i]))
            tasks[kept++] = tasks[i];
    node->tasks.count = kept;
    array_sort(&node->tasks, sizeof(*tasks), compare_ranks);
}

void node_add_to_post_mortem(struct node *node, const struct node_task *task,
                             struct report_rank *row, int32_t index)
{
    const struct node_step *step =
        dict_at(&node->steps, (size_t)task->step_index);
    struct post_mortem_rank rank = {
        .row = row,
        .index = index,
        .task = &task->task,
        .step_state = step->row.ending.state,
        .memory_limit_bytes = node->row.memory_limit_bytes,
    };

    if (row->last_call_row != JM_NONE) {
        const struct report_call *call =
            dict_at(&node->job->calls, (size_t)row->last_call_row);

        rank.last_call = call->name;
    }
    post_mortem_add_rank(&node->job->post_mortem, &rank);
}
