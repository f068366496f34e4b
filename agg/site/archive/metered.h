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

/* All that a node's meters counted while the job was there, whoever paid for
 * it; NaN without a meter. The curve is made only if the job did not pay it
 * all, since only then may the time overlap another job's.
 */
int metered_node(struct report *report, const struct report_node *node,
                 int32_t node_row, double *joules, struct array *curve,
                 struct jm_error *error);

#endif
