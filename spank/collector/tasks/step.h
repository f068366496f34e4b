/* A running step's tasks on this node. */
#ifndef SPANK_COLLECTOR_TASKS_STEP_H
#define SPANK_COLLECTOR_TASKS_STEP_H

#include "jm/config.h"
#include "spank/collector/spool/job.h"
#include "spank/collector/tasks/cpu_counters.h"
#include "spank/collector/tasks/job_memory.h"
#include "spank/collector/tasks/program.h"
#include "spank/collector/tasks/task.h"

/* What all of a collector's steps share. */
struct step_site {
    const struct jm_config *config;
    const struct job *job;
    const struct machine *machine;
    struct resctrl_owner resctrl;
};

struct step {
    struct jm_step row;
    char command[JM_COMMAND_BYTES_MAX];
    enum jm_level level;
    const struct step_site *site;
    struct cpu_list *used_cpus;
    struct notes notes;
    struct cores cores;
    bool with_resctrl;
    struct events task_events;
    struct events cpu_events;
    struct cpu_counters cpu_counters;
    struct program program;
    struct job_memory job_memory;
    /* Where its tasks have been seen bound, and whether only that tells which
     * CPUs are the job's.
     */
    struct cpu_list bound_cpus;
    bool goes_by_bindings;
    TAILQ_HEAD(, task) tasks; /* the running ones */
    size_t descendant_count;
    struct records ended_tasks;
};

/* The CPUs that its tasks may run on are added to `used_cpus`. NULL if memory
 * ran out.
 */
struct step *step_create(const struct jm_step_start *start,
                         const struct jm_options *options,
                         const struct step_site *site,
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
