#ifndef SPANK_COLLECTOR_LEVEL_H
#define SPANK_COLLECTOR_LEVEL_H

#include "jm/config.h"
#include "jm/control.h"

/* The level for a job or a step, from its flag and the site's default. A user
 * can free the counters, but cannot opt out of the site's energy accounting.
 */
static inline enum jm_level level_in_force(enum jm_level asked,
                                           const struct jm_config *config)
{
    if (asked == JM_LEVEL_UNSET)
        return config->default_level;
    if (asked == JM_LEVEL_OFF && config->default_level != JM_LEVEL_OFF)
        return JM_LEVEL_ENERGY;
    return asked;
}

/* Whether that hook is a reason to start measuring. The extern step knows too
 * little of the job, so it only joins the collector that a prolog has started.
 */
static inline bool level_wants_collector(const struct jm_open *open,
                                         const struct jm_config *config)
{
    return !jm_role_ends_job(open->role) && open->role != JM_ROLE_EXTERN_START
           && (open->step.resumed || open->step.job_has_flag
               || level_in_force(open->options.level, config) != JM_LEVEL_OFF);
}

#endif
