/* Moves a merged report to its one place in the archive. */
#ifndef AGG_SITE_ARCHIVE_STORE_H
#define AGG_SITE_ARCHIVE_STORE_H

#include <jansson.h>

#include "agg/site/archive/tree.h"
#include "jm/record.h"

/* Moves the report into its directory, and stores `row` beside it. It replaces
 * an earlier report of the same run, unless that one has nodes which this one
 * lacks. If the earlier one has all these nodes and more, nothing is moved.
 *
 * Returns 1 if the archive now has all the job's nodes, else 0, or -1.
 */
int store_report(const struct archive *archive, const char *report, json_t *row,
                 struct jm_error *error);

#endif
