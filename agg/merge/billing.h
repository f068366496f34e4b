/* What a bill needs beyond the job's energy: suspension, the charge under each
 * policy, the energy over time, and the cost at rates that change.
 */
#ifndef AGG_MERGE_BILLING_H
#define AGG_MERGE_BILLING_H

#include "agg/merge/node.h"

/* Takes an attribute of a JOB record, if it is one about billing. */
void billing_set_attribute(struct job_tables *job, const char *key,
                           const char *value);

/* Before the node is charged. The collector has left out the time in which the
 * job's tasks were stopped. A job can stop its own tasks, so this charges again
 * what Slurm does not confirm as suspended.
 */
void billing_settle_suspension(struct node *node);

/* After the node is charged. */
void billing_add_node(struct node *node);

/* Once the job has its energy: writes its series, and sets its rates. */
void billing_finish(struct job_tables *job);

#endif
