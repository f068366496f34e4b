#include "agg/cli/support/stored_table.h"

#include <assert.h>

#include "agg/view/report_cells.h"

static void get_row(const void *context, size_t index, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct jm_stored_table *table = (const void *)rows->spec;
    const char *row =
        (const char *)rows->rows
        + index * column_tables[table->spec.report_table].row_size;

    for (size_t i = 0; i < table->spec.table.column_count; i++)
        values[i] = table->stored[i]
                        ? jm_stored_value(table->stored[i], row)
                        : table->listed[i].compute(&rows->source, row);
}

static void add_column(struct jm_stored_table *table, const char *name,
                       enum jm_kind kind, const struct column *stored)
{
    size_t index = table->spec.table.column_count++;

    assert(index < JM_COLUMNS_MAX);
    table->columns[index] = (struct jm_column){name, kind};
    table->stored[index] = stored;
}

static bool has_column(const struct jm_stored_table *table,
                       const struct column *stored)
{
    for (size_t i = 0; i < table->spec.table.column_count; i++)
        if (table->stored[i] == stored)
            return true;
    return false;
}

void jm_stored_table_init(struct jm_stored_table *table,
                          const struct jm_stored_column *listed, size_t count)
{
    enum report_table id = table->spec.report_table;
    const struct column_table *layout = &column_tables[id];
    const struct column *stored;

    table->listed = listed;
    table->spec.table.columns = table->columns;
    table->spec.table.column_count = 0;
    table->spec.table.get_row = get_row;
    for (const struct jm_stored_column *one = listed; one < listed + count;
         one++) {
        if (one->compute) {
            add_column(table, one->name, one->kind, NULL);
            continue;
        }
        stored = column_find(id, one->dataset ? one->dataset : one->name);
        assert(stored);
        add_column(table, one->name, jm_stored_kind(stored), stored);
    }
    for (size_t i = 0; i < layout->column_count; i++) {
        stored = &layout->columns[i];
        if (stored->label && !has_column(table, stored))
            add_column(table, stored->name, jm_stored_kind(stored), stored);
    }
}
