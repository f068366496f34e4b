/* Where the files of a job are, by its id. */
#ifndef AGG_CLI_SUPPORT_JOB_FILES_H
#define AGG_CLI_SUPPORT_JOB_FILES_H

#include <limits.h>

/* The path of the report of the job's latest attempt, whether or not its parts
 * have been merged yet. It looks in the current directory, then in the job's
 * working directory if Slurm still knows the job. If it finds nothing, it gives
 * the name that the report would have in the current directory.
 */
void jm_job_files_find(const char *job_id, char report[PATH_MAX]);

#endif
