/* Time in MPI that imbalance does not explain. It is judged by the rank that
 * computes most, as that one waits for no other.
 */
#include <stdlib.h>

#include "agg/findings/rules.h"

#define TINY_BYTES 1024
/* Below this rate, latency cannot be what the time goes to. */
#define TINY_MIN_PER_MPI_S 2000
/* A short run is judged if it lost this many times min_loss, and its rank
 * waited for a CPU for no more than this share of the time.
 */
#define SHORT_RUN_LOSSES 10
#define CPU_WAIT_MAX_SHARE 0.1

static const struct report_rank *
find_mpi_bound_rank(const struct rule_context *context,
                    const struct world *world)
{
    const struct jm_config *config = context->config;
    const struct report_rank *rank;
    double lost_s, run_s;

    if (world->count < 2 || world->lacks_ranks)
        return NULL;
    rank = world->ranks[world->count - 1];
    lost_s = efficiency_communication_s(rank);
    run_s = efficiency_active_s(rank);
    if (!(lost_s > context_threshold(context, &rule_mpi_time) * run_s)
        || context_found_near(context, &rule_hang, rank)
        || context_found_near(context, &rule_failed_rank, rank)
        || context_found_near(context, &rule_shared_cpu, rank)
        || context_found_near(context, &rule_cpu_starved, rank))
        return NULL;
    return run_s >= config->min_run_s
                   || (lost_s >= SHORT_RUN_LOSSES * config->min_loss_s
                       && rank->cpu_wait_s < CPU_WAIT_MAX_SHARE * run_s)
               ? rank
               : NULL;
}

/* Starts a finding with the call and the phase that cost `rank` most. */
static struct finding *add_loss(struct rule_context *context,
                                const struct world *world,
                                const struct report_rank *rank)
{
    const struct report_call *names = context->source->calls;
    double lost_s = efficiency_communication_s(rank);
    struct finding *finding = context_add(
        context, NULL, context_world_core_s(context, world, lost_s));
    size_t count;
    struct report_rank_call *calls = context_read(
        context, REPORT_RANK_CALLS, context_row(context, rank), &count);
    const struct report_rank_call *top = NULL;

    for (size_t i = 0; i < count; i++)
        if (!names[calls[i].call_row].setup
            && (!top || calls[i].time_s > top->time_s))
            top = &calls[i];
    finding->step = rank->step;
    /* No program gets by without any communication. */
    finding->is_upper_bound = true;
    finding_append(finding->message,
                   "even the busiest rank spent %s of its time "
                   "in MPI",
                   PERCENT(lost_s / efficiency_active_s(rank)));
    finding_append(finding->evidence, "rank %d was in MPI for %s", rank->rank,
                   SECONDS(lost_s));
    if (top) {
        finding->phase_row = top->phase_row;
        finding_append(finding->message, ", above all in %s",
                       names[top->call_row].name);
        finding_append_phase(finding->message, context, "", top->phase_row);
        finding_append(finding->evidence, ", %s of it in %lld calls of %s",
                       SECONDS(top->time_s), (long long)top->count,
                       names[top->call_row].name);
    }
    free(calls);
    return finding;
}

static void check_sizes(struct rule_context *context, const struct world *world,
                        const struct report_rank *rank)
{
    size_t count;
    struct report_message_size *sizes = context_read(
        context, REPORT_MESSAGE_SIZES, context_row(context, rank), &count);
    double tiny = 0, all = 0;
    struct finding *finding;

    for (size_t i = 0; i < count; i++) {
        all += (double)sizes[i].count;
        if (sizes[i].min_bytes < TINY_BYTES)
            tiny += (double)sizes[i].count;
    }
    free(sizes);
    if (!(tiny / all >= context->threshold)
        || tiny < TINY_MIN_PER_MPI_S * efficiency_communication_s(rank))
        return;
    finding = add_loss(context, world, rank);
    finding_append(finding->message, "; %s of its messages are under %s",
                   PERCENT(tiny / all), BYTES(TINY_BYTES));
    finding_append(finding->evidence, "; it sent %.0f such messages a second",
                   tiny / efficiency_active_s(rank));
    finding_append(finding->action,
                   "pack small messages into fewer, larger ones");
}

static void apply_tiny_messages(struct rule_context *context)
{
    for (size_t i = 0; i < context->world_count; i++) {
        const struct report_rank *rank =
            find_mpi_bound_rank(context, &context->worlds[i]);

        if (rank)
            check_sizes(context, &context->worlds[i], rank);
    }
}

const struct rule rule_tiny_messages = {
    .name = "tiny_messages",
    .apply = apply_tiny_messages,
    .threshold_key = "tiny_messages",
    .threshold_default = 0.80, /* of the messages */
};

static void apply_mpi_time(struct rule_context *context)
{
    for (size_t i = 0; i < context->world_count; i++) {
        const struct world *world = &context->worlds[i];
        const struct report_rank *rank = find_mpi_bound_rank(context, world);

        if (rank
            && !context_found(context, &rule_tiny_messages, rank->step,
                              JM_NONE))
            finding_append(add_loss(context, world, rank)->action,
                           "try fewer ranks (--ntasks=%zu), or overlap "
                           "communication with work",
                           (world->count + 1) / 2);
    }
}

const struct rule rule_mpi_time = {
    .name = "mpi_time",
    .apply = apply_mpi_time,
    .threshold_key = "mpi",
    .threshold_default = 0.30, /* of the time */
};
