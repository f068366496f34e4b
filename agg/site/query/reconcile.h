/* Accounts for all of the nodes' time and energy in a window, so that the total
 * can be held against a power bill. Both tables ask sacct for the jobs that the
 * archive lacks. They need the views of a filter that truncates and is not
 * narrow, and only one of them can be made in a database.
 */
#ifndef AGG_SITE_QUERY_RECONCILE_H
#define AGG_SITE_QUERY_RECONCILE_H

#include "agg/site/query/job_filter.h"
#include "agg/site/query/result_set.h"

#define RECONCILE_FORMAT "line,jobs,node_hours,energy_kwh,basis"

/* Gives an empty result set the columns of the lines, or of the missing jobs.
 */
void reconcile_describe(struct result_set *rows, bool of_missing_jobs);

/* Fills the lines, of which the last is their total. It describes the result
 * set if need be. If sacct fails, a line says so.
 */
int reconcile_fill(struct result_set *rows, const struct job_filter *filter,
                   struct database *database);

/* Fills a described result set with the missing jobs. Fails if sacct does. */
int reconcile_list_missing(struct result_set *rows,
                           const struct job_filter *filter,
                           struct database *database);

#endif
