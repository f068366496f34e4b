/* Two runs side by side: the whole job, and each phase. */
#ifndef AGG_ANALYSIS_COMPARISON_H
#define AGG_ANALYSIS_COMPARISON_H

#include "agg/report/source.h"

enum metric {
    METRIC_TIME,       /* the job's wall time; a phase's mean over its ranks */
    METRIC_ENERGY,     /* of all nodes or ranks */
    METRIC_EFFICIENCY, /* POP's parallel efficiency */
    METRIC_BANDWIDTH,  /* to memory, of the mean rank */
    METRIC_COUNT,
};

/* A figure is NaN where a run lacks it, or lacks the phase. */
struct comparison {
    const char *phase; /* NULL for the job; else it belongs to a report */
    double figures[2][METRIC_COUNT];
    bool estimated[2][METRIC_COUNT];
};

/* Returns the job's row, and then the phases' by name, for the caller to free.
 * NULL if memory ran out.
 */
struct comparison *comparison_make(const struct jm_source runs[2],
                                   const double efficiencies[2], size_t *count);

/* From the first run to the second: 0.05 is 5% more. */
double comparison_change(const struct comparison *row, enum metric metric);

/* The change in the direction that is worse: a rise in time or energy, or a
 * fall in efficiency or bandwidth.
 */
double comparison_loss(const struct comparison *row, enum metric metric);

/* Why the jobs' energies do not measure the same thing, or NULL. */
const char *comparison_energy_mismatch(const struct jm_source runs[2]);

#endif
