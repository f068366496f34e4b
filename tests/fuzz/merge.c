/* Parts through the reader and the merge. A writer that only checks the rows
 * stands in for HDF5, which is a hundred times slower: see report.c.
 */
#include <assert.h>
#include <string.h>

#include "agg/report/columns.h"
#include "agg/report/writer.h"
#include "tests/fuzz/fuzz.h"

struct writer {
    int32_t counts[REPORT_TABLE_COUNT];
    int32_t needed[REPORT_TABLE_COUNT]; /* by the links into each table */
};

struct writer *writer_open(const char *path)
{
    static struct writer writer;

    writer = (struct writer){0};
    return &writer;
}

static void check_field(struct writer *writer, const struct column *column,
                        const void *field)
{
    int32_t link;

    if (column->type == COLUMN_TEXT)
        assert(strlen(*(const char *const *)field) < JM_RECORD_BYTES_MAX);
    if (column->type == COLUMN_DOUBLE && column->units
        && strcmp(column->units, "J") == 0)
        assert(!(*(const double *)field < 0));
    if (column->type != COLUMN_ROW && column->type != COLUMN_OPTIONAL_ROW)
        return;
    link = *(const int32_t *)field;
    assert(link >= (column->type == COLUMN_ROW ? 0 : JM_NONE));
    if (link >= writer->needed[column->target])
        writer->needed[column->target] = link + 1;
}

void writer_add(struct writer *writer, enum report_table id, const void *row)
{
    const struct column_table *table = &column_tables[id];

    for (size_t i = 0; i < table->column_count; i++)
        check_field(writer, &table->columns[i],
                    (const char *)row + table->columns[i].offset);
    writer->counts[id]++;
}

bool writer_failed(const struct writer *writer)
{
    return false;
}

int writer_close(struct writer *writer)
{
    for (int id = 0; id < REPORT_TABLE_COUNT; id++)
        assert(writer->needed[id] <= writer->counts[id]);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_merge(data, size);
    return 0;
}
