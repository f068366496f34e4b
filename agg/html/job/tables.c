/* The report's tables. One that is too long keeps its most telling rows. */
#include <stdlib.h>

#include "agg/html/job/data.h"

#define ROWS_MAX 256
#define RANKS_MAX 1024
#define EXTREMES_MAX 16

typedef double measure_fn(const struct page *page, size_t row);

struct page_table {
    const char *name;
    enum report_table table;
    json_t *(*describe)(const struct page *page, size_t row);
    size_t row_limit;
    /* Past the limit, it keeps as many with the highest `weight`, or else both
     * ends of each of its `figures`.
     */
    measure_fn *weight;
    measure_fn *figures[8];
};

#define MEASURE(name, table, field)                                            \
    static double name(const struct page *page, size_t row)                    \
    {                                                                          \
        return page->source->table[row].field;                                 \
    }
MEASURE(rank_compute_s, ranks, compute_s)
MEASURE(rank_mpi_s, ranks, mpi_s)
MEASURE(rank_cpu_s, ranks, cpu_s)
MEASURE(rank_rss_bytes, ranks, peak_rss_bytes)
MEASURE(rank_bandwidth, ranks, mem_bw_bytes_per_s)
MEASURE(rank_energy_j, ranks, energy_j)
MEASURE(rank_clock_hz, ranks, clock_hz)
MEASURE(node_energy_j, nodes, energy.joules)
MEASURE(node_watched_s, nodes, watched_s)
MEASURE(step_elapsed_s, steps, elapsed_s)
MEASURE(phase_time_s, phases, time_s)
MEASURE(call_time_s, calls, time_s)

static json_t *describe_rank(const struct page *page, size_t row)
{
    const struct jm_source *source = page->source;
    const struct report_rank *rank = &source->ranks[row];
    bool has_died = rank->ending.state != REPORT_STATE_COMPLETED;

    return PAGE_RECORD(
        {"step", jm_step_value(rank->step)}, {"rank", jm_natural(rank->rank)},
        {"node", jm_node_value(source, rank->node_row)},
        {"socket", jm_natural(rank->package)},
        {"compute", jm_number(rank->compute_s)},
        {"mpi", jm_number(rank->mpi_s)},
        {"wait", jm_estimate(rank->wait_s, true)},
        {"cpu", jm_number(rank->cpu_s)}, {"clock", jm_number(rank->clock_hz)},
        {"ipc", jm_number(rank->ipc)},
        {"memory", jm_number(rank->peak_rss_bytes)},
        {"bandwidth",
         jm_figure(rank->mem_bw_bytes_per_s, rank->mem_bw_quality)},
        {"energy", jm_figure(rank->energy_j, rank->energy_quality)},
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
        {"energy", jm_figure(node->energy.joules, node->energy.quality)},
        {"power", jm_figure(node->energy.joules / node->watched_s,
                            node->energy.quality)},
        {"watched", jm_number(node->watched_s)},
        {"shared", jm_number(node->shared_s)},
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

static double earliness(const struct page *page, size_t row)
{
    (void)page;
    return -(double)row;
}

static const struct page_table page_tables_shown[] = {
    {"ranks", REPORT_RANKS, describe_rank, RANKS_MAX,
     .figures = {rank_compute_s, rank_mpi_s, rank_cpu_s, rank_rss_bytes,
                 rank_bandwidth, rank_energy_j, rank_clock_hz}},
    {"nodes", REPORT_NODES, describe_node, RANKS_MAX,
     .figures = {node_energy_j, node_watched_s}},
    {"steps", REPORT_STEPS, describe_step, ROWS_MAX, .weight = step_elapsed_s},
    {"phases", REPORT_PHASES, describe_phase, ROWS_MAX, .weight = phase_time_s},
    {"calls", REPORT_CALLS, describe_call, ROWS_MAX, .weight = call_time_s},
    {"events", REPORT_EVENTS, describe_event, ROWS_MAX, .weight = earliness},
};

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
                     size_t count, bool *picked)
{
    if (spec->weight)
        return page_pick(page, count, spec->weight, 1, spec->row_limit, picked);
    pick_blamed(page, spec->table, picked);
    for (measure_fn *const *figure = spec->figures; *figure; figure++) {
        if (page_pick(page, count, *figure, 1, EXTREMES_MAX, picked) < 0
            || page_pick(page, count, *figure, -1, EXTREMES_MAX, picked) < 0)
            return -1;
    }
    return 0;
}

static json_t *describe_table(const struct page *page,
                              const struct page_table *spec)
{
    size_t count = page_count(page, spec->table);
    bool is_whole = count <= spec->row_limit;
    bool *picked = calloc(count + 1, sizeof(*picked));
    json_t *rows = NULL;

    if (picked && (is_whole || pick_rows(page, spec, count, picked) == 0))
        rows = json_array();
    for (size_t row = 0; row < count && rows; row++) {
        if (is_whole || picked[row])
            rows = html_append(rows, spec->describe(page, row));
    }
    free(picked);
    return json_pack("{sI so}", "count", (json_int_t)count, "rows", rows);
}

json_t *page_tables(const struct page *page)
{
    json_t *tables = json_object();

    for (size_t i = 0; i < JM_COUNT(page_tables_shown); i++) {
        if (json_object_set_new(tables, page_tables_shown[i].name,
                                describe_table(page, &page_tables_shown[i]))
            < 0) {
            json_decref(tables);
            return NULL;
        }
    }
    return tables;
}
