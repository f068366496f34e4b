/* The page of one job. */
#ifndef AGG_HTML_JOB_JOB_H
#define AGG_HTML_JOB_JOB_H

#include "agg/findings/findings.h"

/* `summary` is the job in plain text, and `path` is as for html_page_save(). */
int html_job_save(const struct jm_source *source,
                  const struct diagnosis *diagnosis, const char *summary,
                  const char *path, struct jm_error *error);

#endif
