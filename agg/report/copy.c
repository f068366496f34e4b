/* A report that is not read from a file, but copied from the writer's rows. */
#include <stdlib.h>
#include <string.h>

#include "agg/report/open_report.h"

static int copy_table(struct report *report, enum report_table id,
                      const struct array *rows)
{
    const struct column_table *layout = &column_tables[id];
    char *copy = calloc(rows->count + 1, layout->row_size);

    report->tables[id] = (struct table_reader){
        .count = rows->count, .rows = copy, .is_copy = true};
    if (!copy || rows->count == 0)
        return copy ? 0 : -1;
    memcpy(copy, rows->items, rows->count * layout->row_size);
    for (size_t i = 0; i < rows->count * layout->column_count; i++) {
        const struct column *column =
            &layout->columns[i % layout->column_count];
        const char **field =
            (const char **)(copy + i / layout->column_count * layout->row_size
                            + column->offset);

        if (column->type == COLUMN_TEXT
            && report_keep_text(report, *field, H5_TEXT_BYTES_MAX, field) < 0)
            return -1;
    }
    return 0;
}

struct report *
report_copy_rows(const struct array *const tables[REPORT_TABLE_COUNT])
{
    struct report *report = calloc(1, sizeof(*report));
    bool copied = report && (report->path = strdup("the new report"));

    for (enum report_table id = 0; copied && id < REPORT_TABLE_COUNT; id++)
        copied = copy_table(report, id, tables[id]) == 0;
    if (copied)
        return report;
    report_close(report);
    return NULL;
}
