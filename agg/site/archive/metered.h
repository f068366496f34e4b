/* Reads a report's energy over time. A curve is an array of struct curve_point
 * with Unix times, which must be empty at the call.
 */
#ifndef AGG_SITE_ARCHIVE_METERED_H
#define AGG_SITE_ARCHIVE_METERED_H

#include "agg/analysis/curve.h"
#include "agg/report/reader.h"

/* What the job was charged. It stays empty for a report of the first release.
 */
int metered_job_curve(struct report *report, struct array *curve,
                      struct jm_error *error);

/* What a node's meters counted while the job was there. */
struct metered_node {
    /* By the meters that all jobs on the node read, whoever paid for it. NaN
     * without such a meter.
     */
    double common_j;
    /* The job's charge for GPUs that only their own jobs read, and that are not
     * in a common meter. NaN without such a GPU.
     */
    double private_j;
    /* Of common_j, for the caller to release. It is made only if the job did
     * not pay it all, since only then may the time overlap another job's.
     */
    struct array curve;
};

int metered_node(struct report *report, const struct report_node *node,
                 int32_t node_row, struct metered_node *metered,
                 struct jm_error *error);

#endif
