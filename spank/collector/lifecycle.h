/* The life of a job's collector on one node, as a state machine.
 *
 *     State       Goes to     When
 *     RUNNING     ANNOUNCING  the job ends on this node
 *     ANNOUNCING  WAITING     a node before this one has a collector, or no
 *                             message can be sent
 *                 GATHERING   no node before this one has a collector
 *     WAITING     LEAVING     it is released, or after 30 days
 *                 ANNOUNCING  no release has come yet
 *     GATHERING   LEAVING     it has all the parts, and has released the nodes
 *                 LINGERING   a node is missing, or could not be released
 *     LINGERING   GATHERING   a missing node sends a message
 *                 ANNOUNCING  a retry is due
 *                 LEAVING     after 30 days
 *     LEAVING     GATHERING   a late node announces its end
 *                 GONE        nobody waits for a summary any more
 *
 * A node that gathers or lingers goes to WAITING if another one asks for its
 * final part. That happens when the job's first node comes back.
 */
#ifndef SPANK_COLLECTOR_LIFECYCLE_H
#define SPANK_COLLECTOR_LIFECYCLE_H

#include "spank/collector/exchange/context.h"

/* How long data that cannot be delivered stays in the spool. */
#define LIFECYCLE_KEEP_S (30 * 24 * 3600.0)

struct lifecycle;

/* NULL if memory ran out. */
struct lifecycle *lifecycle_create(const struct context *context);
void lifecycle_destroy(struct lifecycle *lifecycle);

/* The events. The functions below them do the work that they cause. */

/* A step has begun whose srun will ask for a summary. */
void lifecycle_expect_request(struct lifecycle *lifecycle);

/* The batch script has ended, and its summary is due in `output_fd`. The hook
 * waits until `client_fd` is closed. Both are duplicated.
 */
void lifecycle_end_batch(struct lifecycle *lifecycle, int output_fd,
                         int client_fd);

/* The job has ended on this node, and so have all its steps. `client_fd` is
 * duplicated, unless it is -1. It gets the warnings, and is closed once its
 * hook need wait no longer.
 */
void lifecycle_end_job(struct lifecycle *lifecycle, int client_fd);

/* A message has arrived. Any bytes are safe to give. */
void lifecycle_take_message(struct lifecycle *lifecycle,
                            struct byte_span content, bool is_trusted);

/* Does all that can be done without waiting. Returns false once the collector
 * is GONE. Call before each wait.
 */
bool lifecycle_advance(struct lifecycle *lifecycle);

/* Whether parts are coming in faster than they can be passed on. */
bool lifecycle_is_congested(const struct lifecycle *lifecycle);

#endif
