/* A job's accounting row: what `acct` and `site` need of its report, as JSON.
 *
 * It has an object "job" and the arrays "nodes" and "findings". Their members
 * are named as the columns of the index, and left out where they are missing.
 */
#ifndef AGG_SITE_ARCHIVE_ROW_H
#define AGG_SITE_ARCHIVE_ROW_H

#include <jansson.h>

#include "agg/site/archive/tree.h"

/* These return a new reference, or NULL. The first parses the report in this
 * process, so it is for code that already runs in the sandbox. For a job of
 * more than `ranks_max` ranks it reads no rank, and the row lacks its findings.
 */
json_t *row_parse_report(const char *path, size_t ranks_max,
                         struct jm_error *error);

/* Makes the row from the item's report, in the sandbox. */
json_t *row_from_report(const struct archive *archive,
                        const struct tree_item *item, struct jm_error *error);

/* The stored row, unless the report has changed since it was made. */
json_t *row_stored(const struct archive *archive, const struct tree_item *item,
                   struct jm_error *error);

/* The stored row if it is up to date, or else a new one from the report. */
json_t *row_of(const struct archive *archive, const struct tree_item *item,
               struct jm_error *error);

/* Replaces the item's stored row atomically. */
int row_store(const struct archive *archive, const struct tree_item *item,
              json_t *row, struct jm_error *error);

/* Takes `row` over, and returns it. If it lacks its findings and the caller
 * owns the archive, stores and returns the whole row instead. A failure is only
 * a warning.
 */
json_t *row_complete(const struct archive *archive,
                     const struct tree_item *item, json_t *row);

/* A member of "job": NaN, JM_NONE or "" if it is missing. */
double row_number(const json_t *row, const char *name);
long long row_integer(const json_t *row, const char *name);
const char *row_text(const json_t *row, const char *name);

#endif
