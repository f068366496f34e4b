/* Merges the parts that nodes deliver, and stores the reports in the archive.
 * Only the archive's owner may call these.
 *
 * The parts are removed last, and a report's name follows from what is stored
 * already. So a job ends up with one report, even if these calls are killed,
 * repeated or run at the same time.
 */
#ifndef AGG_SITE_ARCHIVE_INGEST_H
#define AGG_SITE_ARCHIVE_INGEST_H

#include "agg/site/archive/archive.h"

/* `name` is that of a parts directory in JM_ARCHIVE_INBOX. If it is gone or has
 * no parts, another process has done the work, and that is a success.
 */
int ingest_job(const struct archive *archive, const char *name,
               struct jm_error *error);

/* Ingests every directory that has new parts. Warns of those that fail, and
 * returns how many they are, or -1.
 */
int ingest_all(const struct archive *archive, struct jm_error *error);

/* Gives up waiting for the nodes that jobs from before that time still lack. */
int ingest_expire(const struct archive *archive, double before_time_s,
                  struct jm_error *error);

#endif
