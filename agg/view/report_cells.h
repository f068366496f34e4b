/* Shows any column of a report by what the schema says of it. */
#ifndef AGG_VIEW_REPORT_CELLS_H
#define AGG_VIEW_REPORT_CELLS_H

#include "agg/report/columns.h"
#include "agg/view/value.h"

/* JM_KIND_NUMBER for a unit that has no kind of its own. */
enum jm_kind jm_unit_kind(const char *unit);

enum jm_kind jm_stored_kind(const struct column *column);

/* `row` is a row of the column's table. A doubtful figure is marked. */
struct jm_value jm_stored_value(const struct column *column, const void *row);

#endif
