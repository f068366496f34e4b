/* Where ranks lie on the roofline. Its two roofs are the peaks that the site
 * states for a socket. The ranks that run together on a node have equal parts
 * of what their sockets and the job's CPUs can reach.
 */
#ifndef AGG_ANALYSIS_ROOFLINE_H
#define AGG_ANALYSIS_ROOFLINE_H

#include "agg/report/source.h"

/* One rank, or all of an MPI world, or all of a step's tasks without MPI. The
 * rates are those of the mean rank.
 */
struct roofline_point {
    const struct report_rank *rank; /* the lowest */
    int32_t phase_row;              /* JM_NONE for the whole run */
    int32_t rank_count;
    double time_s; /* the sum over the ranks */
    double flops_per_s;
    double bytes_per_s;
    double peak_flops_per_s; /* each peak is NaN if any rank's is not known */
    double peak_bytes_per_s;
    bool flops_estimated;
    bool bytes_estimated;
};

enum roofline_detail {
    ROOFLINE_BY_RANK = 1 << 0,
    ROOFLINE_BY_PHASE = 1 << 1,
};

/* Returns the points for the caller to free, or NULL. `detail` is a sum of enum
 * roofline_detail. A rank that lacks its FLOPs or its traffic is left out, and
 * so is one that has none of either. The source's filters are ignored.
 */
struct roofline_point *roofline_place(const struct jm_source *source,
                                      unsigned detail, size_t *count,
                                      struct jm_error *error);

/* "memory" or "compute": the roof above the point. NULL unless both are known.
 */
const char *roofline_roof_name(const struct roofline_point *point);

/* The share of that roof that the point reaches, or NaN. */
double roofline_share(const struct roofline_point *point);

#endif
