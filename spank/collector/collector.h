/* The collector of one job on one node: its parts, and its event loop.
 *
 * Each layer calls only those below it:
 *
 *     collector    the event loop
 *     clients      what Slurm's hooks say
 *     lifecycle    the state machine
 *     gather/      making reports, on the job's first node
 *     exchange/    messages between the nodes
 *     output/      what workers write, as the user or the archive's user
 *     measure/     the sampler and the steps
 *     spool/       the job's files on this node
 */
#ifndef SPANK_COLLECTOR_COLLECTOR_H
#define SPANK_COLLECTOR_COLLECTOR_H

#include "spank/collector/spool/spool.h"

/* Runs until the job's data has left this node, or must wait for a later try.
 * The job's directory in the spool is locked.
 *
 * An OPEN is waiting on `client_fd`, unless the job `has_ended`: then that is
 * only closed once the collector has done what it can at present. Fails only at
 * the start, and then leaves `client_fd` open.
 */
int collector_run(const struct jm_config *config, struct spool *spool,
                  struct job *job, int client_fd, bool has_ended,
                  struct jm_error *error);

#endif
