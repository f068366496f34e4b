/* Time in MPI that imbalance does not explain. It is judged by the rank that
 * computes most, as that one waits for no other.
 */
#include <stdlib.h>

#include "agg/analysis/rules/rules.h"

#define TINY_BYTES 1024
/* Below this rate, latency cannot be what the time goes to. */
#define TINY_MIN_PER_MPI_S 2000
/* A short run is judged if it lost this many times min_loss, and its rank
 * waited for a CPU for no more than this share of the time.
 */
#define SHORT_RUN_LOSSES 10
#define CPU_WAIT_MAX_SHARE 0.1

static const struct report_rank *find_loser(const struct inquiry *inquiry,
                                            const struct world *world)
{
    const struct jm_thresholds *limits = inquiry->limits;
    const struct report_rank *rank;
    double lost_s, run_s;

    if (world->count < 2)
        return NULL;
    rank = world->ranks[world->count - 1];
    lost_s = efficiency_communication_s(rank);
    run_s = efficiency_active_s(rank);
    if (!(lost_s > limits->mpi_share * run_s)
        || inquiry_found(inquiry, "hang", rank->step, JM_NONE))
        return NULL;
    return run_s >= limits->min_run_s
                   || (lost_s >= SHORT_RUN_LOSSES * limits->min_loss_s
                       && rank->cpu_wait_s < CPU_WAIT_MAX_SHARE * run_s)
               ? rank
               : NULL;
}

/* Starts a finding with the call and the phase that cost `rank` most. */
static struct finding *add_loss(struct inquiry *inquiry,
                                const struct world *world,
                                const struct report_rank *rank)
{
    const struct report_call *names = inquiry->source->calls;
    double lost_s = efficiency_communication_s(rank);
    struct finding *finding = inquiry_add(
        inquiry, NULL, inquiry_world_core_s(inquiry, world, lost_s));
    size_t count;
    struct report_rank_call *calls = inquiry_read(
        inquiry, REPORT_RANK_CALLS, inquiry_row(inquiry, rank), &count);
    const struct report_rank_call *top = NULL;

    for (size_t i = 0; i < count; i++)
        if (!names[calls[i].call_row].setup
            && (!top || calls[i].time_s > top->time_s))
            top = &calls[i];
    finding->step = rank->step;
    finding_say(finding->message,
                "even the busiest rank spent %s of its time "
                "in MPI",
                PERCENT(lost_s / efficiency_active_s(rank)));
    finding_say(finding->evidence, "rank %d was in MPI for %s", rank->rank,
                SECONDS(lost_s));
    if (top) {
        finding->phase_row = top->phase_row;
        finding_say(finding->message, ", above all in %s",
                    names[top->call_row].name);
        finding_say_phase(finding->message, inquiry, "", top->phase_row);
        finding_say(finding->evidence, ", %s of it in %lld calls of %s",
                    SECONDS(top->time_s), (long long)top->count,
                    names[top->call_row].name);
    }
    free(calls);
    return finding;
}

static void judge_sizes(struct inquiry *inquiry, const struct world *world,
                        const struct report_rank *rank)
{
    size_t count;
    struct report_message_size *sizes = inquiry_read(
        inquiry, REPORT_MESSAGE_SIZES, inquiry_row(inquiry, rank), &count);
    double tiny = 0, all = 0;
    struct finding *finding;

    for (size_t i = 0; i < count; i++) {
        all += (double)sizes[i].count;
        if (sizes[i].min_bytes < TINY_BYTES)
            tiny += (double)sizes[i].count;
    }
    free(sizes);
    if (!(tiny / all >= inquiry->limits->tiny_messages_share)
        || tiny < TINY_MIN_PER_MPI_S * efficiency_communication_s(rank))
        return;
    finding = add_loss(inquiry, world, rank);
    finding_say(finding->message, "; %s of its messages are under %s",
                PERCENT(tiny / all), BYTES(TINY_BYTES));
    finding_say(finding->evidence, "; it sent %.0f such messages a second",
                tiny / efficiency_active_s(rank));
    finding_say(finding->action, "pack small messages into fewer, larger ones");
}

void rule_tiny_messages(struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->world_count; i++) {
        const struct report_rank *rank =
            find_loser(inquiry, &inquiry->worlds[i]);

        if (rank)
            judge_sizes(inquiry, &inquiry->worlds[i], rank);
    }
}

void rule_mpi_time(struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->world_count; i++) {
        const struct world *world = &inquiry->worlds[i];
        const struct report_rank *rank = find_loser(inquiry, world);

        if (rank
            && !inquiry_found(inquiry, "tiny_messages", rank->step, JM_NONE))
            finding_say(add_loss(inquiry, world, rank)->action,
                        "try fewer ranks (--ntasks=%zu), or overlap "
                        "communication with work",
                        (world->count + 1) / 2);
    }
}
