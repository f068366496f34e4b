/* Gives a merged report its one place in the archive. */
#ifndef AGG_SITE_ARCHIVE_STORE_H
#define AGG_SITE_ARCHIVE_STORE_H

#include "agg/site/archive/tree.h"
#include "jm/record.h"

/* Moves the report to its place and stores its row. It replaces an earlier
 * report of the same run that has no other nodes, and is left where it is if
 * that one has all its nodes and more.
 *
 * Returns 1 if the archive now has all the job's nodes, else 0, or -1.
 */
int store_report(const struct archive *archive, const char *report,
                 struct jm_error *error);

#endif
