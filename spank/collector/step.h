/* A running step's tasks on this node. */
#ifndef COLLECTOR_STEP_H
#define COLLECTOR_STEP_H

#include "spank/collector/cpu_counters.h"
#include "spank/collector/task.h"

struct step {
    struct jm_step row;
    char command[JM_COMMAND_BYTES_MAX];
    enum jm_level level;
    const struct machine *machine;
    struct cpu_list *used_cpus;
    struct notes notes;
    struct events task_events;
    struct events cpu_events;
    struct cpu_counters cpu_counters;
    TAILQ_HEAD(, task) tasks; /* the running ones */
    size_t descendant_count;
    struct records ended_tasks;
};

/* The CPUs that its tasks may run on are added to `used_cpus`. NULL if memory
 * ran out.
 */
struct step *step_create(const struct jm_step_start *start,
                         const struct jm_options *options,
                         const struct machine *machine,
                         struct cpu_list *used_cpus);
void step_destroy(struct step *step);

void step_begin_task(struct step *step, int32_t id, pid_t pid);
void step_end_task(struct step *step, const struct jm_request *ended);

/* NULL if no running task has this pid. */
struct task *step_find_task(const struct step *step, pid_t pid);

/* Follows a process that `ancestor` started. Takes `process_fd`. NULL if the
 * process is gone or the step has too many.
 */
struct task *step_add_descendant(struct step *step, struct task *ancestor,
                                 pid_t pid, int process_fd);

void step_sample(struct step *step);

/* `wait_status` is JM_NONE if the step's end was not seen. */
void step_end(struct step *step, int32_t wait_status);

void step_add_records(const struct step *step, struct records *records);

#endif
