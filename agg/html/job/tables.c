/* The report's tables. One that is too long keeps its most important rows. */
#include <stdlib.h>
#include <string.h>

#include "agg/html/job/rows.h"
#include "agg/view/report_cells.h"

#define EXTREMES_MAX 16

struct column_rows {
    const struct column *column; /* NULL to go by the rows' order */
    const char *rows;
    size_t row_size;
};

static double measure(const void *context, size_t row)
{
    const struct column_rows *all = context;

    return all->column
               ? jm_stored_value(all->column, all->rows + row * all->row_size)
                     .number
               : -(double)row;
}

static int pick_rows(const struct page *page, const struct page_table *spec,
                     const char *rows, bool *picked)
{
    const struct column_table *layout = &column_tables[spec->table];
    struct column_rows all = {NULL, rows, layout->row_size};
    size_t count = page_count(page, spec->table);

    if (spec->weight) {
        all.column = column_find(spec->table, spec->weight);
        return page_pick(&all, count, measure, 1, spec->row_limit, picked);
    }
    memcpy(picked,
           spec->table == REPORT_RANKS ? page->is_named_rank
                                       : page->is_named_node,
           count * sizeof(*picked));
    for (size_t i = 0; i < layout->column_count; i++) {
        all.column = &layout->columns[i];
        if (all.column->label
            && (page_pick(&all, count, measure, 1, EXTREMES_MAX, picked) < 0
                || page_pick(&all, count, measure, -1, EXTREMES_MAX, picked)
                       < 0))
            return -1;
    }
    return 0;
}

/* The columns that have a label, as kit/table.js takes them. */
static json_t *describe_columns(const struct column_table *layout)
{
    json_t *columns = json_array();

    for (size_t i = 0; i < layout->column_count; i++) {
        const struct column *column = &layout->columns[i];

        if (column->label)
            columns = html_append(
                columns, json_pack("[sss]", column->name, column->label,
                                   page_kind_name(jm_stored_kind(column))));
    }
    return columns;
}

static json_t *describe_row(const struct page *page,
                            const struct page_table *spec, const void *stored)
{
    const struct column_table *layout = &column_tables[spec->table];
    json_t *record = spec->describe(page, stored);

    for (size_t i = 0; record && i < layout->column_count; i++) {
        const struct column *column = &layout->columns[i];
        struct jm_value value = jm_stored_value(column, stored);

        if (column->label && !jm_value_is_missing(value))
            record = html_put(record, column->name, html_value(value));
    }
    return record;
}

static json_t *describe_table(const struct page *page,
                              const struct page_table *spec)
{
    const char *stored =
        report_rows(page->source->report, spec->table, page->error);
    size_t count = page_count(page, spec->table);
    bool is_whole = count <= spec->row_limit;
    bool *picked = calloc(count + 1, sizeof(*picked));
    json_t *rows = NULL;

    if (stored && picked
        && (is_whole || pick_rows(page, spec, stored, picked) == 0))
        rows = json_array();
    for (size_t row = 0; row < count && rows; row++) {
        if (is_whole || picked[row])
            rows = html_append(
                rows, describe_row(
                          page, spec,
                          stored + row * column_tables[spec->table].row_size));
    }
    free(picked);
    return json_pack("{sI so so}", "count", (json_int_t)count, "packed",
                     page_pack_rows(rows), "columns",
                     describe_columns(&column_tables[spec->table]));
}

json_t *page_tables(const struct page *page)
{
    json_t *tables = json_object();

    for (size_t i = 0; page_table_specs[i].name && tables; i++)
        tables = html_put(tables, page_table_specs[i].name,
                          describe_table(page, &page_table_specs[i]));
    return tables;
}
