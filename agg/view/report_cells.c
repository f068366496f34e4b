#include "agg/view/report_cells.h"

#include <string.h>

#include "agg/view/cells.h"

enum jm_kind jm_unit_kind(const char *unit)
{
    static const struct {
        const char *unit;
        enum jm_kind kind;
    } kinds[] = {
        {"s", JM_KIND_SECONDS},       {"B", JM_KIND_BYTES},
        {"B/s", JM_KIND_BYTES_PER_S}, {"J", JM_KIND_JOULES},
        {"W", JM_KIND_WATTS},         {"Hz", JM_KIND_HERTZ},
        {"count", JM_KIND_INTEGER},   {"share", JM_KIND_SHARE},
    };

    for (size_t i = 0; unit && i < JM_COUNT(kinds); i++)
        if (strcmp(unit, kinds[i].unit) == 0)
            return kinds[i].kind;
    return JM_KIND_NUMBER;
}

enum jm_kind jm_stored_kind(const struct column *column)
{
    enum jm_kind kind = jm_unit_kind(column->units);

    switch (column->type) {
    case COLUMN_TEXT:
    case COLUMN_ENUM:
        return JM_KIND_TEXT;
    case COLUMN_BOOL:
        return JM_KIND_FLAG;
    case COLUMN_FLOAT:
    case COLUMN_DOUBLE:
        return column->is_unix_time ? JM_KIND_TIME : kind;
    default:
        return kind == JM_KIND_NUMBER ? JM_KIND_INTEGER : kind;
    }
}

static int32_t quality_of(const struct column *column, const char *row)
{
    if (column->is_estimate)
        return JM_QUALITY_ESTIMATED;
    return column->quality_offset
               ? *(const int32_t *)(row + column->quality_offset)
               : JM_QUALITY_MEASURED;
}

struct jm_value jm_stored_value(const struct column *column, const void *row)
{
    const void *field = (const char *)row + column->offset;

    switch (column->type) {
    case COLUMN_TEXT:
        return jm_string(*(const char *const *)field);
    case COLUMN_ENUM:
        return jm_string(
            column_enum_name(column->values, *(const int32_t *)field));
    case COLUMN_BOOL:
        return jm_number(*(const bool *)field);
    case COLUMN_FLOAT:
        return jm_figure(*(const float *)field, quality_of(column, row));
    case COLUMN_DOUBLE:
        return jm_figure(*(const double *)field, quality_of(column, row));
    case COLUMN_INT64:
        return jm_natural(*(const int64_t *)field);
    default:
        return jm_natural(*(const int32_t *)field);
    }
}
