/* The selected jobs' sums in Prometheus' text format. */
#ifndef AGG_SITE_QUERY_METRICS_H
#define AGG_SITE_QUERY_METRICS_H

#include "agg/site/query/result_set.h"

#define METRICS_COUNT 10

/* Starts zeroed, and must not move. */
struct metrics {
    struct result_set gauges[METRICS_COUNT];
};

/* From the views of job_filter_apply(). */
int metrics_fill(struct metrics *metrics, struct database *database);
void metrics_release(struct metrics *metrics);

/* Replaces the file in one step, as the node exporter needs. "-" is standard
 * output.
 */
int metrics_save(const struct metrics *metrics, const char *path,
                 struct jm_error *error);

#endif
