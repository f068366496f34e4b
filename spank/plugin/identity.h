/* Who and what a job is, from what Slurm tells a hook. */
#ifndef SPANK_PLUGIN_IDENTITY_H
#define SPANK_PLUGIN_IDENTITY_H

#include <stdint.h>

#include <slurm/spank.h>

#include "jm/control.h"

/* The id, the user and the node come from Slurm itself. In a step the rest
 * comes from the job's environment, and so from the user.
 */
void identity_read(spank_t spank, struct jm_job *job);

void identity_read_step_size(spank_t spank, struct jm_step_start *step);

/* The job's variable in a step, and elsewhere the process's own.
 * NULL if it is not set. Valid until the job's environment changes.
 */
const char *identity_variable(spank_t spank, const char *name);

/* For Slurm's id of a step, ours; JM_NONE if the step runs nothing of the
 * user's, as the extern step does.
 */
int32_t identity_step_id(uint32_t slurm_id);

/* The nodes of a heterogeneous job, as in struct jm_job. Else empty. */
void identity_read_components(spank_t spank,
                              char nodes[JM_NODE_LIST_BYTES_MAX]);

bool identity_is_extern_step(spank_t spank);

/* For a step. A batch script gets the count only in its task's own process, so
 * identity_read() leaves it unknown. The prolog has it too, but slurmd can skip
 * the prolog of a job that was requeued soon after its start.
 */
uint32_t identity_restart_count(spank_t spank);

#endif
