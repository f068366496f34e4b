#include "agg/report/columns.h"

#include <math.h>
#include <string.h>

const struct column *column_find(enum report_table table, const char *name)
{
    const struct column_table *layout = &column_tables[table];

    for (size_t i = 0; i < layout->column_count; i++)
        if (strcmp(layout->columns[i].name, name) == 0)
            return &layout->columns[i];
    return NULL;
}

size_t column_field_size(enum column_type type)
{
    switch (type) {
    case COLUMN_BOOL:
        return sizeof(bool);
    case COLUMN_INT64:
    case COLUMN_DOUBLE:
        return sizeof(int64_t);
    case COLUMN_TEXT:
        return sizeof(const char *);
    default:
        return sizeof(int32_t);
    }
}

void column_set_missing(const struct column *column, void *row)
{
    void *field = (char *)row + column->offset;

    switch (column->type) {
    case COLUMN_INT32:
    case COLUMN_ROW:
    case COLUMN_OPTIONAL_ROW:
        *(int32_t *)field = JM_NONE;
        break;
    case COLUMN_INT64:
        *(int64_t *)field = JM_NONE;
        break;
    case COLUMN_FLOAT:
        *(float *)field = NAN;
        break;
    case COLUMN_DOUBLE:
        *(double *)field = NAN;
        break;
    case COLUMN_BOOL:
        *(bool *)field = false;
        break;
    case COLUMN_ENUM:
        *(int32_t *)field = column->values->missing;
        break;
    case COLUMN_TEXT:
        *(const char **)field = "";
        break;
    }
}

void column_clear_row(enum report_table table, void *row)
{
    const struct column_table *layout = &column_tables[table];

    memset(row, 0, layout->row_size);
    for (size_t i = 0; i < layout->column_count; i++)
        column_set_missing(&layout->columns[i], row);
}
