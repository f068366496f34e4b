/* A job's peak of memory on one node. */
#include <math.h>

#include "agg/merge/node.h"

/* A task's start, or with negative bytes its end. */
struct change {
    double time_s;
    double bytes;
};

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = left, *b = right;

    return a->time_s != b->time_s ? ARRAY_ORDER(a->time_s, b->time_s)
                                  : ARRAY_ORDER(b->bytes, a->bytes);
}

/* The cgroup is only sampled, and not every node has one. But the kernel keeps
 * each process's exact peak. So the result is at least the sum of the peaks of
 * the tasks that ran together, without the pages that they may share.
 */
void node_find_memory_peak(struct node *node)
{
    const struct node_task *task = node->tasks.items;
    double *peak_bytes = &node->row.job_memory_peak_bytes;
    struct array changes = {0};
    double sum_bytes = 0;

    for (size_t i = 0; i < node->tasks.count; i++, task++) {
        double bytes = task->peak_rss_bytes - task->peak_shared_bytes;
        struct change both[] = {{task->task.start_time_s, bytes},
                                {task->task.end_time_s, -bytes}};

        if (!(bytes > 0) || isnan(part_amount(both[1].time_s - both[0].time_s)))
            continue;
        /* A launcher's figure includes its ranks, and the programs between. */
        if (task->task.flags & JM_TASK_LAUNCHER)
            *peak_bytes = fmax(*peak_bytes, bytes);
        else
            job_append(node->job, &changes, both, sizeof(*both), 2);
    }
    array_sort(&changes, sizeof(struct change), compare_changes);
    for (size_t i = 0; i < changes.count; i++) {
        sum_bytes += ((const struct change *)changes.items)[i].bytes;
        *peak_bytes = fmax(*peak_bytes, sum_bytes);
    }
    array_release(&changes);
}
