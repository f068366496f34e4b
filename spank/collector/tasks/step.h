/* A running step's tasks on this node. */
#ifndef SPANK_COLLECTOR_TASKS_STEP_H
#define SPANK_COLLECTOR_TASKS_STEP_H

#include "jm/config.h"
#include "spank/collector/profile/namer.h"
#include "spank/collector/spool/job.h"
#include "spank/collector/tasks/stall.h"

/* What all of a collector's steps share. */
struct step_setting {
    const struct jm_config *config;
    const struct job *job;
    const struct machine *machine;
    struct namer *namer;
    /* Reads the reports of I/O that wait, before a task is ended. */
    struct loop_source *io_socket;
    struct resctrl_owner resctrl;
};

struct step;

/* The running steps, oldest first. */
struct step_list {
    struct step **steps;
    size_t count;
};

/* The CPUs that its tasks may run on are added to `used_cpus`. NULL if memory
 * ran out.
 */
struct step *step_create(const struct jm_step_start *start,
                         const struct jm_options *options,
                         const struct step_setting *setting,
                         struct cpu_list *used_cpus);
void step_destroy(struct step *step);

const struct jm_step *step_row(const struct step *step);
enum jm_level step_level(const struct step *step);

/* Callers may add to them. */
struct notes *step_notes(struct step *step);

/* Whether the spool's limit has cost it some of its tasks. */
bool step_lacks_tasks(const struct step *step);

void step_begin_task(struct step *step, int32_t id, pid_t pid);

/* Returns the task's pid, or -1 if it was not followed. */
pid_t step_end_task(struct step *step, const struct jm_request *ended);

/* These return a running task, or NULL. */
struct task *step_find_task(const struct step *step, pid_t pid);
struct task *step_first_task(const struct step *step);

/* Gives a task that has connected to the ranks' socket its shared segment. */
void step_admit_rank(struct task *task, int socket_fd);

/* Follows a process that `ancestor` started. Takes `process_fd`. NULL if the
 * process is gone or the step has too many.
 */
struct task *step_add_descendant(struct step *step, struct task *ancestor,
                                 pid_t pid, int process_fd);

/* Watches for a hang. Call before each wait. */
void step_advance(struct step *step);
struct stall *step_stall(struct step *step);

void step_sample(struct step *step);

/* `wait_status` is JM_NONE if the step's end was not seen. */
void step_end(struct step *step, int32_t wait_status);

void step_add_records(const struct step *step, struct records *records);

#endif
