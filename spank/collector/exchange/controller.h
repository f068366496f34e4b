/* Asks Slurm's controller about a job, through the messenger. A node sees only
 * signals, and by itself cannot tell scancel from a time limit.
 */
#ifndef SPANK_COLLECTOR_EXCHANGE_CONTROLLER_H
#define SPANK_COLLECTOR_EXCHANGE_CONTROLLER_H

#include "spank/collector/spool/job.h"
#include "spank/system/worker.h"

struct controller_answer {
    int found; /* 1, 0 if Slurm has no such job, or -1, which has been logged */
    struct job_status status;
};

/* Waits for a few seconds at most. */
void controller_ask(uint32_t job_id, struct controller_answer *answer);

/* The same in a worker. Read the answer once the worker has ended. */
void controller_start(struct worker *worker, uint32_t job_id);
void controller_read(const struct worker *worker,
                     struct controller_answer *answer);

/* Whether this attempt of the job is over, and no epilog will come any more. */
bool controller_says_over(const struct controller_answer *answer,
                          const struct job *job);

#endif
