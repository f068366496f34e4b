/* Where the files of a job are, by its id. */
#ifndef AGG_CLI_SUPPORT_JOB_FILES_H
#define AGG_CLI_SUPPORT_JOB_FILES_H

#include <limits.h>

#include "jm/error.h"

/* Makes a private directory in TMPDIR, for the caller to remove. */
int jm_job_files_make_scratch(char directory[PATH_MAX], struct jm_error *error);

/* If the job is running, has its nodes send their parts into a new such
 * directory, and returns 1. Returns 0 if it is not a running job that the
 * caller may read, or -1.
 */
int jm_job_files_fetch(const char *job_id, char directory[PATH_MAX],
                       struct jm_error *error);

/* The path of the report of the job's latest attempt, whether or not its parts
 * have been merged yet. It looks in the current directory, then in the job's
 * working directory if Slurm still knows the job. If it finds nothing, it gives
 * the name that the report would have in the current directory.
 */
void jm_job_files_find(const char *job_id, char report[PATH_MAX]);

#endif
