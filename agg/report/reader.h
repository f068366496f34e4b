/* Reads a report, a table or a range of rows at a time. Not thread-safe.
 *
 * Every `*_row` that is returned is within its table. A column that the file
 * lacks reads as missing, and a table that it lacks is empty. Text is never
 * NULL and lives until report_close.
 */
#ifndef AGG_REPORT_READER_H
#define AGG_REPORT_READER_H

#include "agg/report/schema.h"
#include "common/array.h"
#include "jm/error.h"

struct report;

/* Returns NULL on failure, with errno ENOENT if there is no such file. */
struct report *report_open(const char *path, struct jm_error *error);

void report_close(struct report *report);

const struct report_job *report_job(const struct report *report);
size_t report_count(const struct report *report, enum report_table table);

/* Returns all of a table's rows, which are read once and belong to the report.
 * NULL means failure, never an empty table.
 */
const void *report_rows(struct report *report, enum report_table table,
                        struct jm_error *error);

/* Reads `count` rows into the caller's array. Thousands at a time is fastest.
 */
int report_read(struct report *report, enum report_table table, size_t first,
                size_t count, void *rows, struct jm_error *error);

/* Finds the rows whose first field is `owner_row`, such as one rank's calls, in
 * a table that is sorted by it.
 */
int report_find(struct report *report, enum report_table table,
                int32_t owner_row, size_t *first, size_t *count,
                struct jm_error *error);

#endif
