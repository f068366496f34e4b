/* A job's web page, with its findings and its summary. */
#ifndef AGG_CLI_SUMMARY_JOB_PAGE_H
#define AGG_CLI_SUMMARY_JOB_PAGE_H

#include "agg/report/source.h"

/* Replaces the file at `path` in one step; "-" is standard output. */
int jm_job_page_save(const struct jm_source *source, const char *path,
                     struct jm_error *error);

#endif
