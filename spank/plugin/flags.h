/* The --joulemark flags. */
#ifndef PLUGIN_FLAGS_H
#define PLUGIN_FLAGS_H

#include <stdbool.h>
#include <stdint.h>

#include <slurm/spank.h>

#include "jm/options.h"

/* How Slurm passes an allocation's flag on to the commands inside it. */
#define FLAGS_VARIABLE(name) "SLURM_SPANK__SLURM_SPANK_OPTION_joulemark_" name

void flags_register(spank_t spank);

/* The flags as this context sees them. */
const struct jm_options *flags_of_command(void);
const struct jm_options *flags_of_step(spank_t spank);
const struct jm_options *flags_of_allocation(spank_t spank);

/* Whether there is a flag, or a configuration that may profile a job without
 * one.
 */
bool flags_or_config_exist(const struct jm_options *options,
                           const char *config_path);

#endif
