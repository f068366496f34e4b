/* Moves a merged report to its one place in the archive. */
#ifndef AGG_SITE_ARCHIVE_STORE_H
#define AGG_SITE_ARCHIVE_STORE_H

#include <jansson.h>

#include "agg/site/archive/tree.h"
#include "jm/record.h"

/* Moves the report into its directory, and stores `row` beside it.
 *
 * It replaces an earlier report of the same run that has no other nodes, except
 * that an incomplete report never replaces a complete one of the same nodes. If
 * the earlier one has all these nodes and more, nothing is moved. If they have
 * no node in common, both stay. Any other overlap is a failure.
 *
 * A report that is not moved is the caller's to remove. Returns 1 if the parts
 * are no longer needed, or -1. Returns 0 if a late part could still improve the
 * report: a node is missing, or a job of several nodes is incomplete.
 */
int store_report(const struct archive *archive, const char *report, json_t *row,
                 struct jm_error *error);

#endif
