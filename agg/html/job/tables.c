/* The report's tables. One that is too long keeps its most important rows. */
#include <stdlib.h>

#include "agg/html/job/data.h"
#include "agg/view/report_cells.h"

#define ROWS_MAX 256
#define RANKS_MAX 1024
#define EXTREMES_MAX 16

struct page_table {
    const char *name;
    enum report_table table;
    /* Gives the fields beside the columns that have a label in the schema. */
    json_t *(*describe)(const struct page *page, size_t row);
    size_t row_limit;
    /* Past the limit, the table keeps the rows that are highest in this column,
     * or its first rows if it has no such column. Without a weight, it keeps
     * both ends of each column that has a label.
     */
    const char *weight;
};

struct column_rows {
    const struct column *column; /* NULL to go by the rows' order */
    const char *rows;
    size_t row_size;
};

static json_t *describe_rank(const struct page *page, size_t row)
{
    const struct jm_source *source = page->source;
    const struct report_rank *rank = &source->ranks[row];
    bool has_died = rank->ending.state != REPORT_STATE_COMPLETED;

    return PAGE_RECORD(
        {"step", jm_step_value(rank->step)}, {"rank", jm_natural(rank->rank)},
        {"node", jm_node_value(source, rank->node_row)},
        {"socket", jm_natural(rank->package)},
        {"state", jm_string(report_state_name(rank->ending.state))},
        {"exitCode", jm_natural(rank->ending.exit_code)},
        {"signal", jm_natural(rank->ending.signal)},
        {"lastCall",
         jm_call_value(source, has_died ? rank->last_call_row : JM_NONE)},
        {"inCall", jm_number(rank->in_call_s)},
        {"lastPhase",
         jm_phase_value(source, has_died ? rank->last_phase_row : JM_NONE)});
}

static json_t *describe_node(const struct page *page, size_t row)
{
    const struct report_node *node = &page->source->nodes[row];

    return PAGE_RECORD(
        {"node", jm_string(node->name)}, {"model", jm_string(node->cpu_model)},
        {"cpus", jm_natural(node->allocated_cpus)},
        {"ranks", jm_natural(node->rank_count)},
        {"power", jm_figure(node->energy.joules / node->watched_s,
                            node->energy.quality)},
        {"complete", jm_string(node->complete ? "yes" : "no")});
}

static json_t *describe_step(const struct page *page, size_t row)
{
    const struct report_step *step = &page->source->steps[row];

    return PAGE_RECORD(
        {"step", jm_step_value(step->step)},
        {"command", jm_string(step->command)},
        {"nodes", jm_natural(step->node_count)},
        {"ranks", jm_natural(step->rank_count)},
        {"start",
         jm_number(step->start_time_s - page->source->job->start_time_s)},
        {"elapsed", jm_number(step->elapsed_s)},
        {"cpu", jm_number(step->cpu_s)},
        {"energy", jm_figure(step->energy_j, step->energy_quality)},
        {"mpiEnergy", jm_estimate(step->mpi_energy_j, true)},
        {"state", jm_string(report_state_name(step->ending.state))},
        {"exitCode", jm_natural(step->ending.exit_code)},
        {"signal", jm_natural(step->ending.signal)});
}

static json_t *describe_phase(const struct page *page, size_t row)
{
    const struct report_phase *phase = &page->source->phases[row];

    return PAGE_RECORD(
        {"phase", jm_string(phase->path)},
        {"origin", jm_string(phase->origin == JM_PHASE_AUTOMATIC ? "automatic"
                                                                 : "marked")},
        {"ranks", jm_natural(phase->rank_count)},
        {"count", jm_natural(phase->count)},
        {"mean", jm_number(phase->time_s / phase->rank_count)},
        {"longest", jm_number(phase->time_max_s)},
        {"mpiShare", jm_number(phase->mpi_s / phase->time_s)},
        {"bandwidth",
         jm_figure(phase->mem_bytes / phase->time_s, phase->mem_quality)},
        {"energy", jm_figure(phase->energy_j, phase->energy_quality)},
        {"mpiEnergy", jm_estimate(phase->mpi_energy_j, true)});
}

static json_t *describe_call(const struct page *page, size_t row)
{
    const struct report_call *call = &page->source->calls[row];

    return PAGE_RECORD(
        {"call", jm_string(call->name)},
        {"ranks", jm_natural(call->rank_count)},
        {"count", jm_natural(call->count)}, {"bytes", jm_natural(call->bytes)},
        {"time", jm_figure(call->time_s, call->time_quality)},
        {"longest", jm_figure(call->time_max_s, call->time_quality)},
        {"wait", jm_estimate(call->wait_s, true)});
}

static json_t *describe_event(const struct page *page, size_t row)
{
    struct report_event event;

    if (report_read(page->source->report, REPORT_EVENTS, row, 1, &event,
                    page->error)
        < 0)
        return NULL;
    return PAGE_RECORD({"event", jm_string(event.name)},
                       {"value", jm_figure(event.value, event.quality)},
                       {"unit", jm_string(event.unit)},
                       {"quality", jm_quality_value(event.quality)});
}

static const struct page_table specs[] = {
    {"ranks", REPORT_RANKS, describe_rank, RANKS_MAX, NULL},
    {"nodes", REPORT_NODES, describe_node, RANKS_MAX, NULL},
    {"steps", REPORT_STEPS, describe_step, ROWS_MAX, "elapsed_s"},
    {"phases", REPORT_PHASES, describe_phase, ROWS_MAX, "time_s"},
    {"calls", REPORT_CALLS, describe_call, ROWS_MAX, "time_s"},
    {"events", REPORT_EVENTS, describe_event, ROWS_MAX, ""},
};

static double measure(const void *context, size_t row)
{
    const struct column_rows *all = context;

    return all->column
               ? jm_stored_value(all->column, all->rows + row * all->row_size)
                     .number
               : -(double)row;
}

static void pick_blamed(const struct page *page, enum report_table table,
                        bool *picked)
{
    const struct diagnosis *diagnosis = page->diagnosis;

    for (size_t i = 0; i < diagnosis->finding_count && i < PAGE_FINDINGS_MAX;
         i++) {
        const struct finding *finding = &diagnosis->findings[i];
        int32_t row =
            table == REPORT_RANKS ? finding->rank_row : finding->node_row;

        if (row != JM_NONE)
            picked[row] = true;
    }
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
    pick_blamed(page, spec->table, picked);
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
                            const struct page_table *spec, const char *rows,
                            size_t row)
{
    const struct column_table *layout = &column_tables[spec->table];
    json_t *record = spec->describe(page, row);

    for (size_t i = 0; record && i < layout->column_count; i++) {
        const struct column *column = &layout->columns[i];
        struct jm_value value =
            jm_stored_value(column, rows + row * layout->row_size);

        if (column->label && !jm_value_is_missing(value)
            && json_object_set_new(record, column->name, html_value(value))
                   < 0) {
            json_decref(record);
            return NULL;
        }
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
            rows = html_append(rows, describe_row(page, spec, stored, row));
    }
    free(picked);
    return json_pack("{sI so so}", "count", (json_int_t)count, "rows", rows,
                     "columns", describe_columns(&column_tables[spec->table]));
}

json_t *page_tables(const struct page *page)
{
    json_t *tables = json_object();

    for (size_t i = 0; i < JM_COUNT(specs); i++) {
        if (json_object_set_new(tables, specs[i].name,
                                describe_table(page, &specs[i]))
            < 0) {
            json_decref(tables);
            return NULL;
        }
    }
    return tables;
}
