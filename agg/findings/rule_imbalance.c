/* Ranks and nodes that the others wait for. */
#include <stdlib.h>

#include "agg/findings/code.h"
#include "agg/findings/rules.h"

/* A lag matters only if it is this much of the whole run. */
#define LAG_MIN_SHARE_OF_RUN 0.05
/* One estimate overrules another if it is this many times as large. */
#define OBVIOUS_FACTOR 3
/* How much of a lag must show as waiting, or in a phase that is blamed. */
#define EXPLAINING_SHARE 0.5
/* Below this share of its peer's, a clock rate or a bandwidth is a cause. */
#define LOWER_SHARE 0.85

/* A slow rank, and one that is typical of those that waited for it. */
struct lag {
    const struct world *world;
    const struct report_rank *slow;
    const struct report_rank *typical;
};

static double lag_s(const struct lag *lag)
{
    return lag->slow->compute_s - lag->typical->compute_s;
}

/* The time in which the rank was neither running nor ready to run. It was then
 * asleep, or waiting for I/O.
 */
static double blocked_s(const struct report_rank *rank)
{
    double rest_s =
        efficiency_active_s(rank) - rank->on_cpu_s - rank->cpu_wait_s;

    return fmin(fmax(rest_s, 0), rank->compute_s);
}

/* What its compute time would have been with a CPU to itself. */
static double own_work_s(const struct report_rank *rank)
{
    double served = rank->on_cpu_s / (rank->on_cpu_s + rank->cpu_wait_s);

    if (isnan(served))
        return rank->compute_s;
    return blocked_s(rank) + (rank->compute_s - blocked_s(rank)) * served;
}

static double own_share(const struct lag *lag)
{
    return own_work_s(lag->slow) / own_work_s(lag->typical) - 1;
}

/* A rank that spins in MPI gets more of a CPU than one that works, so some of
 * a lag always seems to be its own.
 */
static bool is_caused_by_cpu_waits(const struct lag *lag)
{
    return OBVIOUS_FACTOR * own_share(lag)
           < lag_s(lag) / lag->typical->compute_s;
}

/* The others may also wait in MPI_Finalize. */
static double extra_wait_s(const struct lag *lag)
{
    return fmax(lag->typical->mpi_s - lag->slow->mpi_s,
                efficiency_communication_s(lag->typical)
                    - efficiency_communication_s(lag->slow));
}

static bool is_significant(const struct rule_context *context,
                           const struct lag *lag, double share)
{
    double run_s = efficiency_active_s(lag->slow);
    /* Where ranks share CPUs, one that sleeps also waits less for its turn. */
    double wall_share =
        own_share(lag) >= OBVIOUS_FACTOR * share ? share / 2 : share;

    if (lag_s(lag) < context->config->min_loss_s
        || lag_s(lag) < wall_share * lag->typical->compute_s
        || lag_s(lag) < LAG_MIN_SHARE_OF_RUN * run_s
        || extra_wait_s(lag) < EXPLAINING_SHARE * lag_s(lag))
        return false;
    /* In a short run, who had to wait for a CPU is a matter of chance. */
    return run_s >= context->config->min_run_s
           || (own_share(lag) >= share && !is_caused_by_cpu_waits(lag));
}

static void add_compute(struct rule_context *context,
                        const struct report_rank *rank, double sign,
                        double *phase_s)
{
    size_t count;
    struct report_rank_phase *phases = context_read(
        context, REPORT_RANK_PHASES, context_row(context, rank), &count);

    for (size_t i = 0; i < count; i++)
        phase_s[phases[i].phase_row] +=
            sign * (phases[i].time_s - phases[i].mpi_s);
    free(phases);
}

/* The innermost phase that holds most of the lag; a marked one if any does. */
static int32_t find_phase(struct rule_context *context, const struct lag *lag)
{
    const struct report_phase *phases = context->source->phases;
    size_t count = report_count(context->source->report, REPORT_PHASES);
    double *extra_s = context_allocate(context, count, sizeof(*extra_s));
    int32_t best = JM_NONE;

    if (!extra_s)
        return JM_NONE;
    add_compute(context, lag->slow, 1, extra_s);
    add_compute(context, lag->typical, -1, extra_s);
    for (int32_t i = 0; (size_t)i < count; i++) {
        if (!(extra_s[i] >= EXPLAINING_SHARE * lag_s(lag)))
            continue;
        if (best == JM_NONE || phases[i].origin < phases[best].origin
            || (phases[i].origin == phases[best].origin
                && (phases[i].parent_row == best
                    || extra_s[i] > extra_s[best])))
            best = i;
    }
    free(extra_s);
    return best;
}

static bool explain_by_scheduling(struct finding *finding,
                                  const struct lag *lag)
{
    const struct report_rank *slow = lag->slow, *typical = lag->typical;
    double enough_s = EXPLAINING_SHARE * lag_s(lag);

    if (blocked_s(slow) - blocked_s(typical) >= enough_s) {
        finding_append(finding->message, "sleep or I/O");
        finding_append(finding->evidence,
                       "; it was blocked for %s, compared with %s",
                       SECONDS(blocked_s(slow)), SECONDS(blocked_s(typical)));
        finding_append(finding->action,
                       "find where it sleeps or does I/O, and share that among "
                       "the ranks or overlap it with work");
    } else if (is_caused_by_cpu_waits(lag)) {
        finding_append(finding->message, "a shared CPU");
        finding_append(finding->evidence,
                       "; it waited %s for a CPU, compared with %s",
                       SECONDS(slow->cpu_wait_s), SECONDS(typical->cpu_wait_s));
        finding_append(finding->action, "give each rank a CPU of its own: srun "
                                        "--cpu-bind=cores, or --exclusive");
    } else {
        return false;
    }
    return true;
}

/* Less bandwidth is a cause only if it made the same work take longer. */
static bool lacks_bandwidth(const struct report_rank *slow,
                            const struct report_rank *typical)
{
    return slow->mem_bytes / slow->compute_s
               < LOWER_SHARE * typical->mem_bytes / typical->compute_s
           && slow->ipc < LOWER_SHARE * typical->ipc;
}

static bool explain_by_hardware(struct finding *finding, const struct lag *lag,
                                const char *node)
{
    const struct report_rank *slow = lag->slow, *typical = lag->typical;

    if (slow->clock_hz < LOWER_SHARE * typical->clock_hz) {
        finding_append(finding->message, "a lower clock");
        finding_append(finding->evidence,
                       "; it ran at %.2f GHz, compared with %.2f GHz",
                       slow->clock_hz / 1e9, typical->clock_hz / 1e9);
        finding_append(finding->action,
                       "try srun --cpu-freq=high or --exclude=%s, and tell the "
                       "administrator",
                       node);
    } else if (lacks_bandwidth(slow, typical)) {
        finding_append(finding->message, "less memory bandwidth");
        finding_append(finding->evidence, "; it got %s, compared with %s",
                       BANDWIDTH(slow->mem_bytes / slow->compute_s),
                       BANDWIDTH(typical->mem_bytes / typical->compute_s));
        finding_append(finding->action,
                       "spread the ranks over the sockets: srun "
                       "--distribution=block:cyclic --mem-bind=local");
    } else {
        return false;
    }
    return true;
}

/* Adds the evidence, and the cause and action unless there is none to see. */
static bool explain(struct rule_context *context, struct finding *finding,
                    const struct lag *lag)
{
    finding->phase_row = find_phase(context, lag);
    finding_append_phase(finding->message, context, "", finding->phase_row);
    finding_append(finding->message, "; likely cause: ");
    finding_append(
        finding->evidence,
        "rank %d computed for %s, compared with the median rank's %s",
        lag->slow->rank, SECONDS(lag->slow->compute_s),
        SECONDS(lag->typical->compute_s));
    return explain_by_scheduling(finding, lag)
           || explain_by_hardware(
               finding, lag, context->source->nodes[lag->slow->node_row].name);
}

static void add_straggler(struct rule_context *context, const struct lag *lag)
{
    const struct world *world = lag->world;
    double mean_s = 0;
    size_t as_slow = 0;
    struct finding *finding;

    for (size_t i = 0; i < world->count; i++) {
        mean_s += world->ranks[i]->compute_s / (double)world->count;
        as_slow += lag->slow->compute_s - world->ranks[i]->compute_s
                   < (1 - LOWER_SHARE) * lag_s(lag);
    }
    finding = context_add(
        context, lag->slow,
        context_world_core_s(context, world, lag->slow->compute_s - mean_s));
    finding_append_rank(finding->message, context, lag->slow);
    finding_append(finding->message, " kept the others waiting %s",
                   SECONDS(lag_s(lag)));
    if (!explain(context, finding, lag)) {
        finding_append(finding->message, "more work");
        finding_append(finding->action, "divide the work more evenly");
        finding_append_functions(finding->message, context, lag->slow,
                                 lag->typical, lag_s(lag));
        if (finding->phase_row != JM_NONE
            && context->source->phases[finding->phase_row].origin
                   == JM_PHASE_MARKED)
            finding_append_phase(finding->action, context, "",
                                 finding->phase_row);
    }
    if (as_slow > 1)
        finding_append(finding->evidence, "; %zu ranks were about as slow",
                       as_slow);
}

/* Whether an earlier rule has already found the cause of this lag. */
static bool is_explained(const struct rule_context *context,
                         const struct lag *lag)
{
    const struct report_rank *slow = lag->slow;

    return context_found_near(context, &rule_hang, slow)
           || context_found_near(context, &rule_failed_rank, slow)
           || (context_found_near(context, &rule_cpu_starved, slow)
               && is_caused_by_cpu_waits(lag))
           || (context_found(context, &rule_io, slow->step, slow->node_row)
               && slow->io_s - fmax(lag->typical->io_s, 0)
                      >= EXPLAINING_SHARE * lag_s(lag))
           || context_found(context, &rule_shared_cpu, slow->step,
                            slow->node_row)
           || context_found(context, &rule_slow_node, slow->step,
                            slow->node_row);
}

static void apply_straggler(struct rule_context *context)
{
    for (size_t i = 0; i < context->world_count; i++) {
        const struct world *world = &context->worlds[i];
        struct lag lag = {.world = world};

        if (world->count < 2 || world->lacks_ranks)
            continue;
        lag.slow = world->ranks[world->count - 1];
        lag.typical = world->ranks[(world->count - 2) / 2];
        if (is_significant(context, &lag, context->threshold)
            && !is_explained(context, &lag))
            add_straggler(context, &lag);
    }
}

const struct rule rule_straggler = {
    .name = "straggler",
    .apply = apply_straggler,
    .threshold_key = "straggler",
    .threshold_default = 0.20, /* how much longer than the median it computes */
};

/* Sets `lag` to the fastest rank on the slowest rank's node and the median of
 * those elsewhere. Returns how many ranks the node has.
 */
static size_t compare_nodes(struct lag *lag)
{
    const struct world *world = lag->world;
    int32_t node_row = world->ranks[world->count - 1]->node_row;
    size_t here = 0, elsewhere = 0;

    for (size_t i = 0; i < world->count; i++)
        if (world->ranks[i]->node_row == node_row && here++ == 0)
            lag->slow = world->ranks[i];
    for (size_t i = 0; i < world->count && !lag->typical; i++)
        if (world->ranks[i]->node_row != node_row
            && 2 * ++elsewhere >= world->count - here)
            lag->typical = world->ranks[i];
    return here;
}

static void add_slow_node(struct rule_context *context, const struct lag *lag,
                          size_t rank_count)
{
    const char *node = context->source->nodes[lag->slow->node_row].name;
    struct finding *finding =
        context_add(context, lag->slow,
                    context_world_core_s(context, lag->world, lag_s(lag)));

    finding->rank = finding->rank_row = JM_NONE;
    finding_append(finding->message,
                   "all %zu ranks on %s kept the others waiting %s", rank_count,
                   node, SECONDS(lag_s(lag)));
    if (explain(context, finding, lag))
        return;
    finding_append(finding->message, "the node itself");
    finding_append(
        finding->action,
        "run with --exclude=%s; if that helps, tell the administrator", node);
}

static void apply_slow_node(struct rule_context *context)
{
    for (size_t i = 0; i < context->world_count; i++) {
        const struct world *world = &context->worlds[i];
        struct lag lag = {.world = world};
        size_t here = world->count > 0 ? compare_nodes(&lag) : 0;

        /* One rank far behind its neighbours is a straggler. */
        if (here >= 2 && lag.slow && lag.typical
            && is_significant(context, &lag, context->threshold)
            && world->ranks[world->count - 1]->compute_s - lag.slow->compute_s
                   < EXPLAINING_SHARE * lag_s(&lag)
            && !is_explained(context, &lag))
            add_slow_node(context, &lag, here);
    }
}

const struct rule rule_slow_node = {
    .name = "slow_node",
    .apply = apply_slow_node,
    .threshold_key = "slow_node",
    .threshold_default = 0.15, /* how much longer all its ranks compute */
};
