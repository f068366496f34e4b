#include "spank/collector/step.h"

#include <math.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "spank/collector/clock.h"

/* Any process of the job may ask for a page, and each costs root memory. */
#define DESCENDANTS_MAX 4096

static const struct jm_request unknown_end = {
    .wait_status = JM_NONE, .cpu_s = NAN, .peak_rss_bytes = NAN};

static void choose_events(struct step *step, const struct jm_options *options)
{
    bool per_cpu = options->scope == JM_SCOPE_CPU;
    struct events *events = per_cpu ? &step->cpu_events : &step->task_events;

    events_add_cpu_time(&step->task_events);
    if (options->level != JM_LEVEL_ON)
        return;
    events_add_defaults(events);
    events_add_named(events, options->events, &step->notes);
    if (per_cpu)
        cpu_counters_open(&step->cpu_counters, events, &step->notes);
}

struct step *step_create(const struct jm_step_start *start,
                         const struct jm_options *options,
                         const struct machine *machine,
                         struct cpu_list *used_cpus)
{
    struct step *step = calloc(1, sizeof(*step));
    double time_s = clock_now_s();

    if (!step)
        return NULL;
    step->row = (struct jm_step){
        .id = start->id,
        .node_count = (int32_t)start->node_count,
        .task_count = (int32_t)start->task_count,
        .wait_status = JM_NONE,
        .start_time_s = time_s,
        .end_time_s = time_s,
    };
    snprintf(step->command, sizeof(step->command), "%s", start->command);
    step->level = options->level;
    step->machine = machine;
    step->used_cpus = used_cpus;
    TAILQ_INIT(&step->tasks);
    if (!start->resumed)
        choose_events(step, options);
    return step;
}

static void remove_task(struct step *step, struct task *task)
{
    TAILQ_REMOVE(&step->tasks, task, link);
    task_destroy(task);
}

void step_destroy(struct step *step)
{
    if (!step)
        return;
    for (struct task *task = TAILQ_FIRST(&step->tasks), *next; task;
         task = next) {
        next = TAILQ_NEXT(task, link);
        task_destroy(task);
    }
    cpu_counters_close(&step->cpu_counters);
    records_release(&step->ended_tasks);
    free(step);
}

static struct task *add_task(struct step *step, struct jm_task row,
                             int process_fd)
{
    struct task *task =
        task_create(row, process_fd, &step->task_events, &step->notes);

    if (task) {
        task->step = step;
        TAILQ_INSERT_TAIL(&step->tasks, task, link);
    }
    return task;
}

static void end_task(struct step *step, struct task *task,
                     const struct jm_request *ended)
{
    task_end(task, ended);
    task_add_records(task, &step->ended_tasks);
    remove_task(step, task);
}

void step_begin_task(struct step *step, int32_t id, pid_t pid)
{
    int process_fd = process_open(pid);

    if (process_fd >= 0)
        add_task(step, (struct jm_task){.id = id, .pid = pid}, process_fd);
}

struct task *step_find_task(const struct step *step, pid_t pid)
{
    struct task *task = TAILQ_FIRST(&step->tasks);

    while (task && task->row.pid != pid)
        task = TAILQ_NEXT(task, link);
    return task;
}

void step_end_task(struct step *step, const struct jm_request *ended)
{
    struct task *task = step_find_task(step, ended->pid);

    if (task)
        end_task(step, task, ended);
}

static void on_descendant_exit(void *context)
{
    struct task *task = context;
    struct jm_request ended = unknown_end;

    ended.wait_status = process_wait_status(task->process_fd, task->exit.fd);
    end_task(task->step, task, &ended);
}

struct task *step_add_descendant(struct step *step, struct task *ancestor,
                                 pid_t pid, int process_fd)
{
    struct jm_task row = {
        .id = ancestor->row.id, .pid = pid, .flags = JM_TASK_DESCENDANT};
    struct process_status status;
    struct task *task;

    if (step->descendant_count == DESCENDANTS_MAX) {
        notes_add(&step->notes, JM_TOPIC_MPI,
                  "launch them with srun, a step each",
                  "the step started over %d ranks on a node, and the rest are "
                  "left out",
                  DESCENDANTS_MAX);
        close(process_fd);
        return NULL;
    }
    task = add_task(step, row, process_fd);
    if (!task)
        return NULL;
    task->exit = (struct loop_source){(int)syscall(SYS_pidfd_open, pid, 0),
                                      on_descendant_exit, task};
    /* Had the pid been reused by now, these would be a stranger's counters. */
    if (process_read_status(task->process_fd, &status) < 0) {
        remove_task(step, task);
        return NULL;
    }
    loop_add(&task->exit);
    step->descendant_count++;
    if (ancestor->page_fd < 0)
        ancestor->row.flags |= JM_TASK_LAUNCHER;
    return task;
}

void step_sample(struct step *step)
{
    for (struct task *task = TAILQ_FIRST(&step->tasks); task;
         task = TAILQ_NEXT(task, link))
        task_sample(task, step->machine, step->used_cpus);
    cpu_counters_read(&step->cpu_counters, step->used_cpus);
    step->row.end_time_s = clock_now_s();
}

void step_end(struct step *step, int32_t wait_status)
{
    step_sample(step);
    for (struct task *task = TAILQ_FIRST(&step->tasks), *next; task;
         task = next) {
        next = TAILQ_NEXT(task, link);
        if (wait_status != JM_NONE && task->row.flags & JM_TASK_DESCENDANT)
            on_descendant_exit(task);
    }
    step->row.wait_status = wait_status;
}

void step_add_records(const struct step *step, struct records *records)
{
    records_add(records, JM_RECORD_STEP, &step->row, sizeof(step->row), 1);
    records_add_attribute(records, JM_KEY_COMMAND, "%s", step->command);
    records_add(records, JM_RECORD_NOTES, step->notes.rows,
                sizeof(struct jm_note), step->notes.count);
    cpu_counters_add_records(&step->cpu_counters, step->used_cpus, records);
    records_add_bytes(records, step->ended_tasks.data, step->ended_tasks.size);
    for (const struct task *task = TAILQ_FIRST(&step->tasks); task;
         task = TAILQ_NEXT(task, link))
        task_add_records(task, records);
}
