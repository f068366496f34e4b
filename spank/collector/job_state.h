/* How Slurm says that a job ended. A node sees only signals, and cannot tell
 * scancel from a time limit.
 */
#ifndef SPANK_COLLECTOR_JOB_STATE_H
#define SPANK_COLLECTOR_JOB_STATE_H

#include "jm/queue.h"
#include "spank/collector/spool/job.h"

enum job_state_moment {
    JOB_STATE_AT_STEP_END, /* a job that ends by itself is still running */
    JOB_STATE_AT_JOB_END,
};

/* A value of JM_KEY_STATE, or NULL where the steps' statuses tell it all. */
const char *job_state_of(const struct jm_queue_entry *entry,
                         uint32_t restart_count, enum job_state_moment moment);

/* Asks the controller. Returns whether that changed what is known of the job.
 */
bool job_state_ask(struct job *job, enum job_state_moment moment);

/* For what the report's path needs and no hook has told. Slurm skips the prolog
 * of a job that restarts soon after its requeue, and only a step knows the
 * name.
 */
void job_state_ask_for_facts(struct job *job);

/* Whether the controller says that this attempt of the job is over. */
bool job_state_is_over(const struct job *job);

#endif
