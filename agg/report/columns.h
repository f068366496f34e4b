/* How the rows of schema.h are stored: a group per table, a dataset per field.
 */
#ifndef AGG_REPORT_COLUMNS_H
#define AGG_REPORT_COLUMNS_H

#include "agg/report/schema.h"

enum column_type {
    COLUMN_INT32,
    COLUMN_INT64,
    COLUMN_FLOAT,
    COLUMN_DOUBLE,
    COLUMN_BOOL,
    COLUMN_ENUM,
    COLUMN_ROW,
    COLUMN_OPTIONAL_ROW,
    COLUMN_TEXT,
};

/* Names of the values from 0 on. */
struct column_enum {
    const char *const *names;
    int32_t count;
    int32_t missing; /* also stands for values that a later release adds */
};

struct column {
    const char *name;
    size_t offset;
    const char *units; /* NULL if it is not a quantity */
    const char *description;
    const struct column_enum *values; /* of a COLUMN_ENUM */
    enum column_type type;
    enum report_table target; /* of a COLUMN_ROW or COLUMN_OPTIONAL_ROW */
    /* A column of ranks or nodes that has a label is shown by the command and
     * by the page without being listed there.
     */
    const char *label;
    size_t quality_offset; /* of the field with its quality; 0 for none */
    bool is_estimate;      /* always */
    bool is_unix_time;
};

/* The first column gives the table's length, so it never changes. */
struct column_table {
    const char *name;
    const char *description;
    size_t row_size;
    const struct column *columns;
    size_t column_count;
};

extern const struct column_table column_tables[REPORT_TABLE_COUNT];

/* NULL if the table has no such column. */
const struct column *column_find(enum report_table table, const char *name);

/* "unknown" for a value that has no name. */
const char *column_enum_name(const struct column_enum *values, int32_t value);

/* The bytes that a field of this type takes in a row. */
size_t column_field_size(enum column_type type);

void column_set_missing(const struct column *column, void *row);

/* Sets every field of a row to missing. */
void column_clear_row(enum report_table table, void *row);

#endif
