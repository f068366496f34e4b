/* The report's tables. One that is too long keeps its most important rows. */
#include <stdlib.h>
#include <string.h>

#include "agg/html/job/data.h"
#include "agg/view/report_cells.h"

#define ROWS_MAX 1024
#define EXTREMES_MAX 16

struct page_table {
    const char *name;
    enum report_table table;
    /* Gives the fields beside the columns that have a label in the schema. */
    json_t *(*describe)(const struct page *page, const void *stored);
    size_t row_limit;
    /* Past the limit, the table keeps the rows that are highest in this column,
     * or its first rows if it has no such column. Without a weight, it keeps
     * the rows that the page names, and both ends of each column with a label.
     */
    const char *weight;
};

struct column_rows {
    const struct column *column; /* NULL to go by the rows' order */
    const char *rows;
    size_t row_size;
};

static json_t *describe_rank(const struct page *page, const void *stored)
{
    const struct jm_source *source = page->source;
    const struct report_rank *rank = stored;
    bool has_died = rank->ending.state != REPORT_STATE_COMPLETED;

    return PAGE_RECORD(
        {"step", jm_step_value(rank->step)}, {"rank", jm_natural(rank->rank)},
        {"node", jm_node_value(source, rank->node_row)},
        {"group", jm_natural(page->group_of[rank - source->ranks])},
        {"socket", jm_natural(rank->package)},
        {"state", jm_string(report_state_name(rank->ending.state))},
        {"exitCode", jm_natural(rank->ending.exit_code)},
        {"signal", jm_natural(rank->ending.signal)},
        {"lastCall",
         jm_call_value(source, has_died ? rank->last_call_row : JM_NONE)},
        {"lastPeer", jm_natural(has_died ? rank->last_peer : JM_NONE)},
        {"collectives",
         jm_natural(has_died ? rank->collective_count : JM_NONE)},
        {"inCall", jm_number(rank->in_call_s)},
        {"lastPhase",
         jm_phase_value(source, has_died ? rank->last_phase_row : JM_NONE)});
}

static struct jm_value mean_of(const struct page_spread *spread)
{
    return jm_number(spread->sum / (double)spread->count);
}

static json_t *describe_node(const struct page *page, const void *stored)
{
    const struct report_node *node = stored;
    const struct page_node *sums = &page->nodes[node - page->source->nodes];

    return PAGE_RECORD(
        {"node", jm_string(node->name)}, {"model", jm_string(node->cpu_model)},
        {"cpus", jm_natural(node->allocated_cpus)},
        {"ranks", jm_natural(node->rank_count)},
        {"compute", mean_of(&sums->compute_s)}, {"mpi", mean_of(&sums->mpi_s)},
        {"power", jm_figure(node->energy.joules / node->watched_s,
                            node->energy.quality)},
        {"complete", jm_number(node->complete)});
}

static json_t *describe_step(const struct page *page, const void *stored)
{
    const struct report_step *step = stored;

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

static json_t *describe_phase(const struct page *page, const void *stored)
{
    const struct report_phase *phase = stored;

    (void)page;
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

static json_t *describe_call(const struct page *page, const void *stored)
{
    const struct report_call *call = stored;

    (void)page;
    return PAGE_RECORD(
        {"call", jm_string(call->name)},
        {"ranks", jm_natural(call->rank_count)},
        {"count", jm_natural(call->count)}, {"bytes", jm_natural(call->bytes)},
        {"time", jm_figure(call->time_s, call->time_quality)},
        {"longest", jm_figure(call->time_max_s, call->time_quality)},
        {"wait", jm_estimate(call->wait_s, true)});
}

static json_t *describe_event(const struct page *page, const void *stored)
{
    const struct report_event *event = stored;

    (void)page;
    return PAGE_RECORD({"event", jm_string(event->name)},
                       {"value", jm_figure(event->value, event->quality)},
                       {"unit", jm_string(event->unit)},
                       {"quality", jm_quality_value(event->quality)});
}

static json_t *describe_gpu(const struct page *page, const void *stored)
{
    const struct report_gpu *gpu = stored;

    return PAGE_RECORD(
        {"node", jm_node_value(page->source, gpu->node_row)},
        {"index", jm_natural(gpu->index)}, {"model", jm_string(gpu->model)},
        {"ranks", jm_string(gpu->ranks)},
        {"utilization", jm_number(gpu->utilization)},
        {"smActivity", jm_number(gpu->sm_activity)},
        {"tensorActivity", jm_number(gpu->tensor_activity)},
        {"memoryPeak", jm_number(gpu->memory_peak_bytes)},
        {"memoryTotal", jm_number(gpu->memory_total_bytes)},
        {"power", jm_number(gpu->power_w)},
        {"energy", jm_figure(gpu->energy_j, gpu->energy_quality)});
}

static const struct page_table specs[] = {
    {"ranks", REPORT_RANKS, describe_rank, PAGE_RANKS_MAX, NULL},
    {"nodes", REPORT_NODES, describe_node, PAGE_RANKS_MAX, NULL},
    {"steps", REPORT_STEPS, describe_step, ROWS_MAX, "elapsed_s"},
    {"phases", REPORT_PHASES, describe_phase, ROWS_MAX, "time_s"},
    {"calls", REPORT_CALLS, describe_call, ROWS_MAX, "time_s"},
    {"gpus", REPORT_GPUS, describe_gpu, PAGE_RANKS_MAX, "energy_j"},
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

    for (size_t i = 0; i < JM_COUNT(specs) && tables; i++)
        tables =
            html_put(tables, specs[i].name, describe_table(page, &specs[i]));
    return tables;
}
