/* Leaving root for good. Without root these succeed only for the caller. */
#ifndef SPANK_COLLECTOR_PUBLISH_BECOME_H
#define SPANK_COLLECTOR_PUBLISH_BECOME_H

#include "spank/collector/job.h"

/* For the parent, before it forks a child that calls one of the others. */
void become_prepare(void);

/* With the job's umask. */
int become_job_user(const struct job *job);

/* `name` is a name or a number; if it is empty, the caller stays who it is. */
int become_archive_user(const char *name);

#endif
