/* A command's table that shows the rows of one table of the report. Its columns
 * are those that the command lists, and then each other one that has a label in
 * the schema. So a new metric appears by itself, after the released columns.
 */
#ifndef AGG_CLI_SUPPORT_STORED_TABLE_H
#define AGG_CLI_SUPPORT_STORED_TABLE_H

#include "agg/cli/support/table_command.h"
#include "agg/report/columns.h"

struct jm_stored_column {
    const char *name;
    const char *dataset; /* if the report has another name for it */
    /* These two are for a column that the report does not hold as it is. */
    struct jm_value (*compute)(const struct jm_source *source, const void *row);
    enum jm_kind kind;
};

/* The command sets `spec`, except for its columns and its get_row(). */
struct jm_stored_table {
    struct jm_table_spec spec; /* first, so that it leads back to the table */
    const struct jm_stored_column *listed;
    struct jm_column columns[JM_COLUMNS_MAX];
    const struct column *stored[JM_COLUMNS_MAX]; /* NULL if it is computed */
};

/* Completes the table's `spec`. `listed` must outlive it. */
void jm_stored_table_init(struct jm_stored_table *table,
                          const struct jm_stored_column *listed, size_t count);

#endif
