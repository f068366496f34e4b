/* Memory that is nearly used up, that keeps growing, or that is too slow. */
#include <stdlib.h>

#include "agg/analysis/bandwidth.h"
#include "agg/analysis/highlights.h"
#include "agg/analysis/sizing.h"
#include "agg/findings/rules.h"

#define MIB 0x1p20
/* If the sum is far above the limit, it counts shared pages many times, or the
 * limit is not enforced.
 */
#define LIMIT_MAX_SHARE 1.5
#define GROWTH_MIN_BYTES (64 * MIB)
#define GROWTH_POINTS_MIN 8
/* A phase is blamed for saturation only if it takes this share of the time. */
#define PHASE_MIN_SHARE 0.1
/* Other jobs are blamed for it if they caused this share of the traffic. */
#define NEIGHBOURS_MIN_SHARE 0.3

struct memory_use {
    const struct report_rank *largest;
    double bytes;
    double limit_bytes;
};

static struct memory_use measure_ranks(const struct rule_context *context,
                                       struct node_ranks local)
{
    const struct report_node *node =
        &context->source->nodes[local.ranks->node_row];
    struct memory_use use = {local.ranks, 0, (double)node->memory_limit_bytes};

    for (size_t i = 0; i < local.count; i++)
        if (!(local.ranks[i].peak_rss_bytes <= use.largest->peak_rss_bytes)
            && !isnan(local.ranks[i].peak_rss_bytes))
            use.largest = &local.ranks[i];
    for (size_t i = 0; i < local.count; i++)
        if (context_ran_together(&local.ranks[i], use.largest))
            use.bytes += fmax(local.ranks[i].peak_rss_bytes, 0);
    /* Reports of the first release have only the ranks' peaks. */
    if (!isnan(node->job_memory_peak_bytes))
        use.bytes = node->job_memory_peak_bytes;
    return use;
}

static void apply_memory_limit(struct rule_context *context)
{
    struct memory_use worst = {0};
    double worst_share = context->threshold;
    char options[SIZING_TEXT_BYTES];
    struct finding *finding;

    for (struct node_ranks local = {0};
         context_next_node_ranks(context, &local);) {
        struct memory_use use = measure_ranks(context, local);
        double share = use.bytes / use.limit_bytes;

        if (share < LIMIT_MAX_SHARE
            && (share > worst_share
                || (worst.largest && share == worst_share
                    && use.largest->peak_rss_bytes
                           > worst.largest->peak_rss_bytes))) {
            worst = use;
            worst_share = share;
        }
    }
    if (!worst.largest)
        return;
    finding = context_add(context, worst.largest, NAN);
    finding_append(finding->message, "the job used up to %s of its %s on %s",
                   PERCENT(worst_share), BYTES(worst.limit_bytes),
                   context->source->nodes[finding->node_row].name);
    finding_append(finding->evidence,
                   "its peak there was %s; the largest rank's was %s, in ",
                   BYTES(worst.bytes), BYTES(worst.largest->peak_rss_bytes));
    finding_append_rank(finding->evidence, context, worst.largest);
    if (context->source->job->whole_nodes)
        finding_append(finding->action, "use more nodes");
    else
        finding_append(
            finding->action, "ask for %s, or use more nodes",
            sizing_options(NAN, sizing_advised_bytes(worst.bytes), options));
}

const struct rule rule_memory_limit = {
    .name = "memory_limit",
    .apply = apply_memory_limit,
    .threshold_key = "memory",
    .threshold_default = 0.90, /* of the job's limit */
};

/* Many programs fill their memory early on, so the first quarter is left out.
 */
static void check_growth(struct rule_context *context,
                         const struct report_rank *rank,
                         const struct report_rank_point *points, size_t count)
{
    const struct report_rank_point *first = &points[count / 4];
    const struct report_rank_point *last = &points[count - 1];
    double growth = last->rss_bytes - first->rss_bytes;
    struct finding *finding;

    if (growth < GROWTH_MIN_BYTES
        || growth < context->threshold * first->rss_bytes)
        return;
    /* Steady growth has about a third in each quarter; one jump has not. */
    for (size_t quarter = 1; quarter < 4; quarter++)
        if (points[(quarter + 1) * (count - 1) / 4].rss_bytes
                - points[quarter * (count - 1) / 4].rss_bytes
            < growth / 6)
            return;
    finding = context_add(context, rank, NAN);
    finding_append(finding->message, "the memory of ");
    finding_append_rank(finding->message, context, rank);
    finding_append(finding->message, " kept growing, by %s a minute",
                   BYTES(60 * growth / (last->elapsed_s - first->elapsed_s)));
    finding_append(finding->evidence, "from %s at %s to %s at %s",
                   BYTES(first->rss_bytes), SECONDS(first->elapsed_s),
                   BYTES(last->rss_bytes), SECONDS(last->elapsed_s));
    finding_append(finding->action,
                   "look for a memory leak; a longer run will need more --mem");
}

/* A program frees its memory as it ends, which would hide the growth before. */
static size_t count_before_teardown(const struct report_rank_point *points,
                                    size_t count)
{
    size_t highest = count - count / 4;

    for (size_t i = highest + 1; i <= count; i++)
        if (points[i - 1].rss_bytes >= points[highest - 1].rss_bytes)
            highest = i;
    return highest;
}

static void apply_memory_growth(struct rule_context *context)
{
    const struct report_rank *rank = highlight_largest_rank(context->source);
    struct report_rank_point *points;
    size_t count, kept = 0;

    if (!rank || !(rank->elapsed_s >= context->config->min_run_s))
        return;
    points = context_read(context, REPORT_RANK_POINTS,
                          context_row(context, rank), &count);
    for (size_t i = 0; i < count; i++)
        if (points[i].rss_bytes > 0)
            points[kept++] = points[i];
    kept = count_before_teardown(points, kept);
    if (kept >= GROWTH_POINTS_MIN)
        check_growth(context, rank, points, kept);
    free(points);
}

const struct rule rule_memory_growth = {
    .name = "memory_growth",
    .apply = apply_memory_growth,
    .threshold_key = "memory_growth",
    .threshold_default = 0.25, /* of the size before the growth */
};

/* Reads and writes are meters of their own, among those of the same node. */
static double socket_bytes_per_s(const struct report_meter *socket,
                                 const struct report_meter *end)
{
    double sum = 0;

    for (const struct report_meter *meter = socket;
         meter < end && meter->node_row == socket->node_row; meter++)
        if (bandwidth_is_socket_meter(meter) && meter->index == socket->index)
            sum += meter->total / meter->measured_s;
    return sum;
}

static int32_t find_phase_with_most_traffic(const struct rule_context *context)
{
    const struct jm_source *source = context->source;
    double least_s =
        PHASE_MIN_SHARE * (source->job->compute_s + source->job->mpi_s);
    double most = 0;
    int32_t best = JM_NONE;

    for (size_t i = 0; i < report_count(source->report, REPORT_PHASES); i++) {
        const struct report_phase *phase = &source->phases[i];

        if (phase->time_s >= least_s
            && phase->mem_bytes / phase->time_s > most) {
            most = phase->mem_bytes / phase->time_s;
            best = (int32_t)i;
        }
    }
    return best;
}

/* The share of a socket's traffic that was not the ranks'; NaN if unknown. */
static double others_share(const struct report_meter *socket,
                           const struct report_meter *end)
{
    double job_bytes = 0, bytes = 0;

    for (const struct report_meter *meter = socket;
         meter < end && meter->node_row == socket->node_row; meter++) {
        if (bandwidth_is_socket_meter(meter) && meter->index == socket->index) {
            job_bytes += meter->job_bytes;
            bytes += meter->total;
        }
    }
    return 1 - job_bytes / bytes;
}

/* Alone, the job would still need the time that its own traffic takes at the
 * socket's peak. Only a job that does nothing but wait for memory would gain
 * all the rest, so the cost is a limit and not a saving.
 */
static void blame_neighbours(struct rule_context *context,
                             const struct report_meter *socket, double of_peak,
                             double share)
{
    const struct report_node *node = &context->source->nodes[socket->node_row];
    double alone_s = (1 - share) * fmin(of_peak, 1) * socket->measured_s;
    double cost_s = fmin(socket->measured_s - alone_s, node->shared_s);
    struct finding *finding = context_add(context, NULL, NAN);

    finding->node_row = socket->node_row;
    finding_append(
        finding->message,
        "other jobs caused %s of the memory traffic on socket %d of %s",
        PERCENT(share), socket->index, node->name);
    finding_append(
        finding->evidence,
        "the socket ran at %s of its peak, which cost this job up to %s",
        PERCENT(of_peak), SECONDS(cost_s));
    finding_append(finding->action, "ask for whole nodes with --exclusive");
}

static void apply_bandwidth_saturation(struct rule_context *context)
{
    size_t count;
    const struct report_meter *meters =
        context_rows(context, REPORT_METERS, &count);
    const struct report_meter *worst = NULL;
    const struct report_node *nodes = context->source->nodes;
    double worst_share = context->threshold, peak;
    struct finding *finding;

    for (size_t i = 0; i < count; i++) {
        double share;

        if (!bandwidth_is_socket_meter(&meters[i])
            || !(meters[i].measured_s >= context->config->min_run_s))
            continue;
        /* A socket that only other jobs used is no concern of this one. */
        if (others_share(&meters[i], meters + count) == 1
            && nodes[meters[i].node_row].shared_s > 0)
            continue;
        share = socket_bytes_per_s(&meters[i], meters + count)
                / nodes[meters[i].node_row].peak_bandwidth_bytes_per_s;
        if (share > worst_share && isfinite(share)) {
            worst = &meters[i];
            worst_share = share;
        }
    }
    if (!worst)
        return;
    if (nodes[worst->node_row].shared_s > 0
        && others_share(worst, meters + count) > NEIGHBOURS_MIN_SHARE) {
        blame_neighbours(context, worst, worst_share,
                         others_share(worst, meters + count));
        return;
    }
    peak = nodes[worst->node_row].peak_bandwidth_bytes_per_s;
    finding = context_add(context, NULL, NAN);
    finding->node_row = worst->node_row;
    finding->phase_row = find_phase_with_most_traffic(context);
    finding_append(
        finding->message, "socket %d of %s ran at %s of its memory bandwidth",
        worst->index, nodes[worst->node_row].name, PERCENT(worst_share));
    finding_append_phase(finding->message, context, ", most",
                         finding->phase_row);
    finding_append(finding->evidence,
                   "it moved %s on average, and its peak is %s",
                   BANDWIDTH(worst_share * peak), BANDWIDTH(peak));
    if (nodes[worst->node_row].shared_s > 0
        && isnan(others_share(worst, meters + count)))
        finding_append(finding->evidence,
                       "; other jobs may have caused part of that");
    finding_append(
        finding->action,
        "more cores will not help: lower --ntasks-per-socket, or save "
        "power with --cpu-freq=medium");
}

const struct rule rule_bandwidth_saturation = {
    .name = "bandwidth_saturation",
    .apply = apply_bandwidth_saturation,
    .threshold_key = "bandwidth",
    .threshold_default = 0.70, /* of a socket's peak */
};
