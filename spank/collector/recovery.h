/* Delivers what earlier jobs left in the spool: after a reboot, a missed
 * epilog, or a file system that could not be reached.
 */
#ifndef SPANK_COLLECTOR_RECOVERY_H
#define SPANK_COLLECTOR_RECOVERY_H

#include "jm/config.h"
#include "jm/control.h"

/* Works in a child, and starts none if nothing is left. The job of `open` is
 * left alone.
 */
void recovery_start(const struct jm_config *config, const struct jm_open *open);

#endif
