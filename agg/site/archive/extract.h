/* Works out a job's accounting row from its report. */
#ifndef AGG_SITE_ARCHIVE_EXTRACT_H
#define AGG_SITE_ARCHIVE_EXTRACT_H

#include <jansson.h>

#include "agg/report/source.h"

/* Adds "job", "nodes" and "findings" to `row`. Fails if `row` is NULL. A source
 * without ranks needs only its nodes and steps, and gets no findings.
 */
int extract_row(const struct jm_source *source, json_t *row,
                struct jm_error *error);

#endif
