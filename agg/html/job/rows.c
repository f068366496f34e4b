#include "agg/html/job/rows.h"

#include "agg/analysis/functions.h"
#include "agg/analysis/stacks.h"

#define ROWS_MAX 1024
#define FUNCTION_BYTES 100

static json_t *describe_rank(const struct page *page, const void *stored)
{
    const struct jm_source *source = page->source;
    const struct report_rank *rank = stored;
    bool has_died = rank->ending.state != REPORT_STATE_COMPLETED;
    const struct report_place *own = stack_own_place(stack_of(source, rank));
    struct place_text place = {""};

    if (own)
        place = stack_describe(own);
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
        {"stack", jm_natural(rank->stack)},
        {"stackSignal", jm_natural(rank->stack_signal)},
        {"ownPlace", jm_string(place.text)},
        {"threadEfficiency", jm_number(rank->thread_efficiency)},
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

static json_t *describe_function(const struct page *page, const void *stored)
{
    const struct report_function *function = stored;
    struct function_label label = functions_label(function, FUNCTION_BYTES);

    (void)page;
    return PAGE_RECORD({"function", jm_string(label.text)},
                       {"object", jm_string(function->object)},
                       {"time", jm_number(function->time_s)},
                       {"work", jm_number(function->work_s)},
                       {"mpi", jm_number(function->mpi_s)},
                       {"samples", jm_natural(function->samples)},
                       {"energy", jm_estimate(function->energy_j, true)});
}

static json_t *describe_site(const struct page *page, const void *stored)
{
    const struct report_call_site *site = stored;
    const struct report_call *call = &page->source->calls[site->call_row];
    struct place_text place = stack_describe(&site->place);

    return PAGE_RECORD({"call", jm_string(call->name)},
                       {"place", jm_string(place.text)},
                       {"object", jm_string(site->place.object)},
                       {"time", jm_figure(site->time_s, call->time_quality)});
}

static json_t *describe_frame(const struct page *page, const void *stored)
{
    const struct report_frame *frame = stored;
    struct place_text place = stack_describe(&frame->place);

    (void)page;
    return html_put(PAGE_RECORD({"stack", jm_natural(frame->stack)}), "place",
                    html_text(place.text));
}

const struct page_table page_table_specs[] = {
    {"ranks", REPORT_RANKS, describe_rank, PAGE_RANKS_MAX, NULL},
    {"nodes", REPORT_NODES, describe_node, PAGE_RANKS_MAX, NULL},
    {"steps", REPORT_STEPS, describe_step, ROWS_MAX, "elapsed_s"},
    {"phases", REPORT_PHASES, describe_phase, ROWS_MAX, "time_s"},
    {"calls", REPORT_CALLS, describe_call, ROWS_MAX, "time_s"},
    {"gpus", REPORT_GPUS, describe_gpu, PAGE_RANKS_MAX, "energy_j"},
    {"events", REPORT_EVENTS, describe_event, ROWS_MAX, ""},
    {"functions", REPORT_FUNCTIONS, describe_function, ROWS_MAX, "time_s"},
    {"sites", REPORT_CALL_SITES, describe_site, ROWS_MAX, "time_s"},
    {"frames", REPORT_FRAMES, describe_frame, ROWS_MAX, ""},
    {"threads", REPORT_THREADS, page_thread, ROWS_MAX, "cpu_s"},
    {0},
};
