/* The one table model. A table holds no cells: it asks its source for a row at
 * a time, so that millions of rows cost no more than the source itself.
 */
#ifndef AGG_VIEW_TABLE_H
#define AGG_VIEW_TABLE_H

#include <stddef.h>

#include "agg/view/value.h"

#define JM_COLUMNS_MAX 96

struct jm_column {
    const char *name; /* lower case; ends with its kind's unit suffix */
    enum jm_kind kind;
};

struct jm_table {
    const struct jm_column *columns;
    size_t column_count;
    /* The columns that text shows unless asked for others, written as for
     * jm_view_choose_columns(). They fit 80 terminal columns.
     */
    const char *brief_format;

    size_t row_count;
    const void *source;
    /* Sets one value per column. Texts live as long as the source. */
    void (*get_row)(const void *source, size_t row, struct jm_value *values);
};

#endif
