#include "agg/report/source.h"

#include <stdlib.h>
#include <string.h>

#include "agg/report/columns.h"
#include "common/array.h"

#define BATCH_ROWS ((size_t)32768)
/* Skipping fewer ranks than this costs more than reading them. */
#define GAP_RANKS_MIN 4096

/* Does nothing after a failure, so that `error` keeps the first. */
static const void *load(struct report *report, enum report_table table,
                        bool *failed, struct jm_error *error)
{
    const void *rows = *failed ? NULL : report_rows(report, table, error);

    *failed = !rows;
    return rows;
}

int jm_source_load(struct jm_source *source, struct report *report,
                   struct jm_error *error)
{
    bool failed = false;

    if (!report)
        return -1;
    *source = (struct jm_source){.report = report};
    source->job = report_job(report);
    source->nodes = load(report, REPORT_NODES, &failed, error);
    source->steps = load(report, REPORT_STEPS, &failed, error);
    source->worlds = load(report, REPORT_WORLDS, &failed, error);
    source->bindings = load(report, REPORT_BINDINGS, &failed, error);
    source->phases = load(report, REPORT_PHASES, &failed, error);
    source->calls = load(report, REPORT_CALLS, &failed, error);
    source->events = load(report, REPORT_EVENTS, &failed, error);
    source->notes = load(report, REPORT_NOTES, &failed, error);
    source->ranks = load(report, REPORT_RANKS, &failed, error);
    if (failed)
        jm_source_close(source);
    return failed ? -1 : 0;
}

void jm_source_close(struct jm_source *source)
{
    report_close(source->report);
    source->report = NULL;
}

bool jm_source_is_by_rank(enum report_table table)
{
    const struct column *owner = column_tables[table].columns;

    return owner->type == COLUMN_ROW && owner->target == REPORT_RANKS;
}

struct scan {
    const struct jm_source *source;
    enum report_table table;
    int (*take)(void *context, const void *rows, size_t count);
    void *context;
    char *batch;
};

static int32_t field_at(const char *row, size_t offset)
{
    int32_t value;

    memcpy(&value, row + offset, sizeof(value));
    return value;
}

/* Moves the batch's wanted rows to its start, and returns how many. */
static size_t keep_wanted(const struct scan *scan, size_t count)
{
    const struct column_table *layout = &column_tables[scan->table];
    const bool *ranks = scan->source->wanted_ranks;
    const bool *phases = scan->source->wanted_phases;
    const struct column *phase = NULL;
    size_t kept = 0;

    for (size_t i = 0; phases && i < layout->column_count; i++)
        if (layout->columns[i].target == REPORT_PHASES)
            phase = &layout->columns[i];
    for (size_t i = 0; i < count; i++) {
        const char *row = scan->batch + i * layout->row_size;
        int32_t phase_row = phase ? field_at(row, phase->offset) : JM_NONE;

        if ((ranks && !ranks[field_at(row, layout->columns->offset)])
            || (phase && (phase_row == JM_NONE || !phases[phase_row])))
            continue;
        if (kept++ < i)
            memcpy(scan->batch + (kept - 1) * layout->row_size, row,
                   layout->row_size);
    }
    return kept;
}

static int scan_ranks(const struct scan *scan, size_t first_rank,
                      size_t last_rank, struct jm_error *error)
{
    struct report *report = scan->source->report;
    size_t first, last, count;

    if (report_find(report, scan->table, (int32_t)first_rank, &first, &count,
                    error)
            < 0
        || report_find(report, scan->table, (int32_t)last_rank, &last, &count,
                       error)
               < 0)
        return -1;
    for (size_t end = last + count; first < end; first += count) {
        /* Batches that end where the file's chunks do unpack each just once. */
        count = BATCH_ROWS - first % BATCH_ROWS;
        count = count < end - first ? count : end - first;
        if (report_read(report, scan->table, first, count, scan->batch, error)
            < 0)
            return -1;
        if (scan->take(scan->context, scan->batch, keep_wanted(scan, count))
            < 0)
            return jm_fail(error,
                           "not enough memory for /%s: choose fewer rows with "
                           "--rank or --node",
                           column_tables[scan->table].name);
    }
    return 0;
}

int jm_source_scan(const struct jm_source *source, enum report_table table,
                   int (*take)(void *context, const void *rows, size_t count),
                   void *context, struct jm_error *error)
{
    struct scan scan = {source, table, take, context,
                        calloc(BATCH_ROWS, column_tables[table].row_size)};
    size_t count = report_count(source->report, REPORT_RANKS);
    const bool *wanted = source->wanted_ranks;
    int result = 0;

    if (!scan.batch)
        return jm_fail(error, "not enough memory to read");
    for (size_t first = 0; first < count && result == 0; first++) {
        size_t last = first;

        if (wanted && !wanted[first])
            continue;
        for (size_t i = first; i < count && i - last < GAP_RANKS_MIN; i++)
            if (!wanted || wanted[i])
                last = i;
        result = scan_ranks(&scan, first, last, error);
        first = last;
    }
    free(scan.batch);
    return result;
}

struct collection {
    struct array rows;
    size_t row_size;
};

static int collect(void *context, const void *rows, size_t count)
{
    struct collection *all = context;

    return array_append(&all->rows, rows, all->row_size, count) ? 0 : -1;
}

void *jm_source_collect(const struct jm_source *source, enum report_table table,
                        size_t *count, struct jm_error *error)
{
    struct collection all = {.row_size = column_tables[table].row_size};

    if (jm_source_scan(source, table, collect, &all, error) == 0) {
        *count = all.rows.count;
        /* No rows must not look like failure. */
        if (array_append(&all.rows, NULL, all.row_size, 0))
            return all.rows.items;
        jm_fail(error, "not enough memory to read");
    }
    array_release(&all.rows);
    return NULL;
}
