/* Runs of the same work at different sizes, side by side. */
#ifndef AGG_ANALYSIS_SCALING_H
#define AGG_ANALYSIS_SCALING_H

#include "agg/analysis/efficiency.h"
#include "agg/report/source.h"

enum scaling_mark {
    SCALING_QUICKEST = 1 << 0,
    SCALING_CHEAPEST = 1 << 1,    /* in core-hours */
    SCALING_MOST_FRUGAL = 1 << 2, /* in energy */
};

struct scaling_run {
    const char *name; /* the caller's */
    int64_t job_id;
    int32_t state;
    int32_t nodes;
    int32_t ranks;
    double cpus; /* those that it held, or else one for each rank */
    double elapsed_s;
    double compute_s;
    double core_hours;
    struct report_energy energy;
    char energy_covers[64];
    struct efficiency efficiency;
    /* Against the smallest run that completed. These are NaN for a run that did
     * not complete, as it did not do all of the work.
     */
    double speedup;
    double scaling_efficiency;  /* the speed-up for each CPU */
    double computation_scaling; /* below 1 if the ranks together compute more */
    unsigned marks;             /* enum scaling_mark */
};

/* Copies what is needed, so that the report can be closed. */
struct scaling_run scaling_describe(const char *name,
                                    const struct jm_source *source,
                                    struct efficiency efficiency);

/* Sorts the runs by size, and compares them. Returns why no run is marked as
 * the most frugal although some have energy, or NULL.
 */
const char *scaling_compare(struct scaling_run *runs, size_t count);

#endif
