/* Whether other jobs are on the node, from signs that only root can give and
 * that die with their job:
 *
 * - Each running step has a slurmstepd that listens on a socket named
 *   NODE_JOB.STEP. The kernel lists those with their owners, so no path is
 *   followed, and a file that was left over is not among them.
 * - Each collector holds a lock in its job's directory of the spool. That
 *   covers a measured job between its steps.
 *
 * A job that its collector finds suspended is no neighbour.
 */
#ifndef SPANK_COLLECTOR_BILLING_NEIGHBOURS_H
#define SPANK_COLLECTOR_BILLING_NEIGHBOURS_H

#include "spank/collector/spool/spool.h"
#include "spank/sensors/notes.h"

struct neighbours {
    const struct spool *spool;
    const struct jm_job *job;
    struct notes *notes;
    int presence_fd;
    int kernel_fd;
    bool is_suspended;
};

struct neighbours_seen {
    bool any;
    bool visited;            /* a collector has started since the last look */
    uint32_t allocated_cpus; /* of those that have a collector */
};

/* Makes the job known to the other collectors. What cannot be seen is noted.
 * The arguments must outlive `neighbours`.
 */
void neighbours_open(struct neighbours *neighbours, const struct spool *spool,
                     const struct jm_job *job, struct notes *notes);

/* From now on the job is no one's neighbour. May be repeated. */
void neighbours_close(struct neighbours *neighbours);

/* Tells the other collectors how many CPUs the job holds. */
void neighbours_tell(const struct neighbours *neighbours,
                     uint32_t allocated_cpus);

/* Tells them that the job is suspended, or no longer. May be repeated. */
void neighbours_tell_suspended(struct neighbours *neighbours,
                               bool is_suspended);

struct neighbours_seen neighbours_look(const struct neighbours *neighbours);

#endif
