/* Where a second run spent more time than a first. */
#ifndef AGG_ANALYSIS_GROWTH_H
#define AGG_ANALYSIS_GROWTH_H

#include "agg/report/source.h"

enum growth_kind {
    GROWTH_FUNCTION,
    GROWTH_CALL,
    GROWTH_PHASE, /* only one that the program marks */
    GROWTH_CPU_WAIT,
};

struct growth {
    enum growth_kind kind;
    const char *name; /* belongs to a report */
    double time_s[2]; /* of the mean rank */
};

/* Sets `found` to the struct growth that matter, the largest first. These have
 * grown by a tenth, and by 1% of the second run's time.
 */
int growth_find(const struct jm_source runs[2], struct array *found,
                struct jm_error *error);

#endif
