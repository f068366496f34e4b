/* The selected jobs' usage over time, each job spread evenly over its own. */
#ifndef AGG_SITE_QUERY_PERIODS_H
#define AGG_SITE_QUERY_PERIODS_H

#include "agg/site/query/result_set.h"

/* Makes a row for each local hour, day or month that the two times span, and
 * says which in `period`. The times are NaN without jobs.
 */
int periods_fill(struct result_set *rows, struct database *database,
                 double start_time_s, double end_time_s, const char **period);

#endif
