/* Finds a job's report in the configured archive. */
#ifndef AGG_SITE_INDEX_LOOKUP_H
#define AGG_SITE_INDEX_LOOKUP_H

#include "agg/report/reader.h"

/* Opens the report of the latest run with this id that the caller may see. On
 * failure errno is ENOTSUP without an archive, and ENOENT without such a job.
 *
 * With `leave_root`, root gives up its rights for good before it parses the
 * report: see sandbox_open_report().
 */
struct report *lookup_report(long long job_id, bool leave_root,
                             void (*warn)(const char *text),
                             struct jm_error *error);

#endif
