/* Leaving root for good. Without root these succeed only for the caller. */
#ifndef SPANK_COLLECTOR_OUTPUT_BECOME_H
#define SPANK_COLLECTOR_OUTPUT_BECOME_H

#include "spank/collector/spool/job.h"

/* With the job's umask, and the groups that Slurm gave its tasks. The name
 * service is asked only if those are unknown.
 */
int become_job_user(const struct job *job);

/* `name` is a name or a number; if it is empty, the caller stays who it is. */
int become_archive_user(const char *name);

#endif
