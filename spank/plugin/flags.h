/* The --joulemark flags. */
#ifndef SPANK_PLUGIN_FLAGS_H
#define SPANK_PLUGIN_FLAGS_H

#include <stdbool.h>
#include <stdint.h>

#include <slurm/spank.h>

#include "jm/options.h"

void flags_register(spank_t spank);

/* The flags as this context sees them. */
const struct jm_options *flags_of_command(void);
const struct jm_options *flags_of_step(spank_t spank);
const struct jm_options *flags_of_allocation(spank_t spank);

/* The allocation's, from the variables by which Slurm passes them on. */
void flags_read_inherited(spank_t spank, struct jm_options *inherited);

/* In sbatch and salloc, before they read their options. Those variables would
 * also pass a job's flags on to each job that it submits.
 */
void flags_forget_outer_job(void);

#endif
