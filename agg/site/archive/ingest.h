/* Files the parts that nodes deliver. For the owner only.
 *
 * The parts go last, and a job's place follows from what is filed already. So
 * whatever is killed, run twice or run at once ends with one report a job.
 */
#ifndef AGG_SITE_ARCHIVE_INGEST_H
#define AGG_SITE_ARCHIVE_INGEST_H

#include "agg/site/archive/archive.h"

/* `name` is that of a parts directory in JM_ARCHIVE_INBOX. One that is gone or
 * has no parts has been filed.
 */
int ingest_job(const struct archive *archive, const char *name,
               struct jm_error *error);

/* Files every directory that has parts which are not filed. Warns of those that
 * it cannot file, and returns how many they are, or -1.
 */
int ingest_all(const struct archive *archive, struct jm_error *error);

/* Gives up waiting for the nodes that jobs from before that time still lack. */
int ingest_expire(const struct archive *archive, double before_time_s,
                  struct jm_error *error);

#endif
