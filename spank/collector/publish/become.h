/* Leaving root for good. Without root these succeed only for the caller. */
#ifndef SPANK_COLLECTOR_PUBLISH_BECOME_H
#define SPANK_COLLECTOR_PUBLISH_BECOME_H

#include "spank/collector/spool/job.h"

/* With the job's umask. Only without `groups` is the site's directory asked. */
int become_job_user(const struct job *job, const struct jm_groups *groups);

/* `name` is a name or a number; if it is empty, the caller stays who it is. */
int become_archive_user(const char *name);

#endif
