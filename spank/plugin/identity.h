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

/* In a step only. */
void identity_read_groups(spank_t spank, struct jm_groups *groups);

#endif
