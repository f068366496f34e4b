/* Finds a job's report in the configured archive. */
#ifndef AGG_SITE_INDEX_LOOKUP_H
#define AGG_SITE_INDEX_LOOKUP_H

#include <limits.h>

#include "jm/error.h"

/* Names the report of the latest run with this id that the caller may see. On
 * failure errno is ENOTSUP without an archive, and ENOENT without such a job.
 */
int lookup_report(long long job_id, char path[PATH_MAX],
                  void (*warn)(const char *text), struct jm_error *error);

#endif
