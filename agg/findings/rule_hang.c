/* Ranks that were stuck in MPI when last seen, and whom they waited for. */
#include <stdlib.h>
#include <string.h>

#include "agg/findings/code.h"
#include "agg/findings/rules.h"

/* A wait is a hang if it lasted this long, or this share of the rank's run. */
#define LONG_WAIT_S 60
#define WAIT_MIN_SHARE_OF_RUN 0.1
/* Without a rank to blame, the call may just be slow, so more is required. */
#define NO_CULPRIT_MIN_SHARE_OF_RUN 0.5
/* A wait must also be this many times as long as the usual one in that call. */
#define UNUSUAL_FACTOR 2

struct hang {
    struct rule_context *context;
    const struct world *world;
    const struct report_rank **by_number; /* NULL for a rank without data */
    size_t size;
    size_t waiting;
    size_t in_same_call;
    const struct report_rank *waiter; /* waits in the most common call */
};

static double end_time_s(const struct report_rank *rank)
{
    return rank->start_time_s + rank->elapsed_s;
}

static bool waits(const struct hang *hang, const struct report_rank *rank)
{
    return rank->last_call_row != JM_NONE
           && rank->in_call_s >= hang->context->threshold;
}

static const struct report_call *last_call(const struct hang *hang,
                                           const struct report_rank *rank)
{
    return &hang->context->source->calls[rank->last_call_row];
}

static bool ended_early(const struct hang *hang, const struct report_rank *rank)
{
    return rank->ending.state != REPORT_STATE_RUNNING
           && end_time_s(rank)
                  < end_time_s(hang->waiter) - hang->waiter->in_call_s / 2;
}

/* A rank that polls is waiting too, though never for long in one call. */
static bool polls(const struct hang *hang, const struct report_rank *rank)
{
    const char *name =
        rank->last_call_row == JM_NONE ? "" : last_call(hang, rank)->name;

    return strstr(name, "MPI_Test") || strstr(name, "MPI_Iprobe")
           || strstr(name, "MPI_Improbe");
}

/* A rank in MPI_Finalize has done its part, so other calls say more. */
static bool is_better_waiter(const struct hang *hang, const size_t *counts,
                             const struct report_rank *rank)
{
    const struct report_rank *best = hang->waiter;

    if (!best)
        return true;
    if (last_call(hang, rank)->setup != last_call(hang, best)->setup)
        return last_call(hang, best)->setup;
    if (counts[rank->last_call_row] != counts[best->last_call_row])
        return counts[rank->last_call_row] > counts[best->last_call_row];
    if (rank->collective_count != best->collective_count)
        return rank->collective_count > best->collective_count;
    return rank->in_call_s > best->in_call_s;
}

static void find_waiter(struct hang *hang)
{
    const struct world *world = hang->world;
    size_t *counts = context_allocate(
        hang->context,
        report_count(hang->context->source->report, REPORT_CALLS),
        sizeof(*counts));

    for (size_t i = 0; counts && i < world->count; i++) {
        if (waits(hang, world->ranks[i])) {
            counts[world->ranks[i]->last_call_row]++;
            hang->waiting++;
        }
    }
    for (size_t i = 0; counts && i < world->count; i++) {
        if (waits(hang, world->ranks[i])
            && is_better_waiter(hang, counts, world->ranks[i])) {
            hang->waiter = world->ranks[i];
            hang->in_same_call = counts[hang->waiter->last_call_row];
        }
    }
    free(counts);
}

static bool is_long(const struct report_rank *rank, double share_of_run)
{
    return rank->in_call_s >= LONG_WAIT_S
           || rank->in_call_s >= share_of_run * efficiency_active_s(rank);
}

/* A job with uneven work has a wait like this in every iteration. */
static bool is_unusual(const struct hang *hang, const struct report_rank *rank)
{
    size_t count;
    struct report_rank_call *calls =
        context_read(hang->context, REPORT_RANK_CALLS,
                     context_row(hang->context, rank), &count);
    double earlier_s = -rank->in_call_s, earlier_calls = -1;

    for (size_t i = 0; i < count; i++) {
        if (calls[i].call_row == rank->last_call_row) {
            earlier_s += calls[i].time_s;
            earlier_calls += (double)calls[i].count;
        }
    }
    free(calls);
    return earlier_calls < 1
           || rank->in_call_s >= UNUSUAL_FACTOR * earlier_s / earlier_calls;
}

/* A few ranks that wait for many working ones are not a hang. */
static bool is_stalled(const struct hang *hang)
{
    size_t working = 0;

    for (size_t i = 0; i < hang->world->count; i++) {
        const struct report_rank *rank = hang->world->ranks[i];

        if (ended_early(hang, rank) && !rank->finalized)
            return true;
        working += !waits(hang, rank) && !polls(hang, rank)
                   && !ended_early(hang, rank);
    }
    return hang->waiting >= working;
}

/* In rising order of how likely such a rank is to be the cause. */
enum suspicion {
    WAITS_WITH_THE_REST,
    WAITS_ELSEWHERE,
    POLLS,
    IS_BUSY_IN_MPI,
    IS_OUTSIDE_MPI,
    IS_GONE,
};

static enum suspicion suspect(const struct hang *hang,
                              const struct report_rank *rank)
{
    if (ended_early(hang, rank))
        return IS_GONE;
    if (waits(hang, rank))
        return rank->last_call_row == hang->waiter->last_call_row
                   ? WAITS_WITH_THE_REST
                   : WAITS_ELSEWHERE;
    if (polls(hang, rank))
        return POLLS;
    return isnan(rank->in_call_s) ? IS_OUTSIDE_MPI : IS_BUSY_IN_MPI;
}

/* Collectives are counted over all communicators, so they only break ties. */
static const struct report_rank *most_suspect(const struct hang *hang)
{
    const struct report_rank *best = hang->waiter;

    for (size_t i = hang->world->count; i-- > 0;) {
        const struct report_rank *rank = hang->world->ranks[i];
        int order = ARRAY_ORDER(suspect(hang, rank), suspect(hang, best));

        if (order > 0
            || (order == 0 && rank->collective_count < best->collective_count))
            best = rank;
    }
    return best;
}

/* Follows who waits for whom. Returns the number of the rank at the end or, if
 * there is no end, of one in the cycle.
 */
static int32_t follow_peers(const struct hang *hang, bool *cycle)
{
    const struct report_rank *rank = hang->waiter;

    for (size_t hops = 0; hops <= hang->waiting; hops++) {
        int32_t peer = rank->last_peer;

        if (!waits(hang, rank) || peer < 0 || (size_t)peer >= hang->size)
            return rank->rank;
        if (!hang->by_number[peer])
            return peer;
        rank = hang->by_number[peer];
    }
    *cycle = true;
    return rank->rank;
}

/* Returns a rank's number, or JM_NONE. */
static int32_t find_culprit(const struct hang *hang, bool *cycle)
{
    int32_t end = follow_peers(hang, cycle);
    const struct report_rank *last = hang->by_number[end];
    const struct report_rank *best = most_suspect(hang);

    if (!last || suspect(hang, last) >= IS_OUTSIDE_MPI)
        return end;
    /* A rooted collective names its root, which need not be the one late. */
    *cycle = *cycle && last->last_peer != end;
    if (*cycle && suspect(hang, best) < IS_OUTSIDE_MPI)
        return end;
    *cycle = false;
    if (suspect(hang, best) >= IS_OUTSIDE_MPI)
        return best->rank;
    for (size_t i = 0; i < hang->size; i++)
        if (!hang->by_number[i])
            return (int32_t)i;
    if (last != hang->waiter && suspect(hang, last) == suspect(hang, best)
        && suspect(hang, last) != WAITS_WITH_THE_REST)
        return end;
    return suspect(hang, best) != WAITS_WITH_THE_REST
                   || best->collective_count < hang->waiter->collective_count
               ? best->rank
               : JM_NONE;
}

/* After an exception, Python calls MPI_Finalize on its way out. */
static bool left_early(const struct hang *hang, const struct report_rank *rank)
{
    return waits(hang, rank) && !last_call(hang, hang->waiter)->setup
           && strcmp(last_call(hang, rank)->name, "MPI_Finalize") == 0;
}

static void describe_culprit(const struct hang *hang, struct finding *finding,
                             const struct report_rank *rank, bool cycle)
{
    finding->phase_row = rank->last_phase_row;
    finding_append_rank(finding->message, hang->context, rank);
    if (cycle)
        finding_append(finding->message, " and rank %d are in a deadlock",
                       rank->last_peer);
    else if (left_early(hang, rank))
        finding_append(finding->message, " had already gone to MPI_Finalize");
    else
        finding_append(finding->message, " never arrived");
    if (!finding_append_place(finding->message, hang->context, ", last seen",
                              rank))
        finding_append_phase(finding->message, hang->context, ", last seen",
                             rank->last_phase_row);
    finding_append(finding->evidence, "rank %d ", rank->rank);
    if (ended_early(hang, rank))
        finding_append(finding->evidence, "ended %s before the others",
                       SECONDS(end_time_s(hang->waiter) - end_time_s(rank)));
    else if (waits(hang, rank))
        finding_append(finding->evidence, "itself waited %s in %s",
                       SECONDS(rank->in_call_s), last_call(hang, rank)->name);
    else if (rank->last_call_row != JM_NONE)
        finding_append(finding->evidence, "last called %s",
                       last_call(hang, rank)->name);
    else
        finding_append(finding->evidence, "made no MPI call");
    if (rank->collective_count != hang->waiter->collective_count)
        finding_append(
            finding->evidence,
            "; it had entered %lld collectives, compared with %lld in rank %d",
            (long long)rank->collective_count,
            (long long)hang->waiter->collective_count, hang->waiter->rank);
    if (ended_early(hang, rank))
        finding_append(finding->action,
                       "find out why rank %d ended; srun --kill-on-bad-exit "
                       "ends the others too",
                       rank->rank);
    else if (left_early(hang, rank))
        finding_append(finding->action,
                       "look for an error in rank %d's output; with Python, "
                       "'python -m mpi4py' then ends all ranks",
                       rank->rank);
    else if (waits(hang, rank))
        finding_append(finding->action,
                       "check that the ranks' calls, tags and communicators "
                       "match, in the same order");
    else
        finding_append(finding->action,
                       "look at what rank %d does there: a loop, "
                       "a lock, I/O or a skipped call",
                       rank->rank);
}

/* The ranks' waits differ, so tenths of a long one would mislead. */
static struct jm_formatted format_wait(double wait_s)
{
    struct jm_formatted formatted =
        jm_value_format(JM_KIND_SECONDS, jm_number(wait_s));

    if (wait_s >= 10 && wait_s < 100)
        snprintf(formatted.text, sizeof(formatted.text), "%.0f s", wait_s);
    return formatted;
}

/* Without the flag, the job would have hung until its time limit. */
static void describe_saving(const struct hang *hang, struct finding *finding)
{
    const struct report_job *job = hang->context->source->job;
    double left_s = job->time_limit_s - job->elapsed_s;

    finding_append(finding->message, "; Joulemark ended the ranks");
    if (left_s > 0)
        finding_append(finding->message,
                       " %s before the time limit, which saved %.1f core-hours",
                       SECONDS(left_s),
                       context_world_core_s(hang->context, hang->world, left_s)
                           / 3600);
}

static void add_finding(const struct hang *hang)
{
    const struct report_rank *waiter = hang->waiter;
    bool cycle = false;
    int32_t number = find_culprit(hang, &cycle);
    const struct report_rank *culprit =
        number == JM_NONE ? NULL : hang->by_number[number];
    struct finding *finding;

    if (number == JM_NONE && !waiter->ended_as_hung
        && !is_long(waiter, NO_CULPRIT_MIN_SHARE_OF_RUN))
        return;
    finding = context_add(
        hang->context, culprit,
        context_world_core_s(hang->context, hang->world, waiter->in_call_s));
    finding->step = waiter->step;
    finding->rank = number;
    finding_append(
        finding->message, "%zu rank%s waited %s in %s%s; ", hang->waiting,
        JM_PLURAL(hang->waiting), format_wait(waiter->in_call_s).text,
        last_call(hang, waiter)->name,
        hang->in_same_call < hang->waiting ? " and other calls" : "");
    if (culprit) {
        describe_culprit(hang, finding, culprit, cycle);
    } else if (number != JM_NONE) {
        finding_append(finding->message, "rank %d left no data", number);
        finding_append(finding->evidence, "the report has %zu of %zu ranks",
                       hang->world->count, hang->size);
        finding_append(finding->action,
                       "check with sacct whether a node failed");
    } else {
        finding->phase_row = waiter->last_phase_row;
        finding_append(finding->message, "no rank is missing");
        finding_append(finding->evidence,
                       "all ranks had entered the same number of collectives");
        finding_append(finding->action,
                       "check that the ranks' calls, tags and communicators "
                       "match, and that the network works");
    }
    if (waiter->ended_as_hung)
        describe_saving(hang, finding);
}

/* False if the ranks' numbers make no sense. */
static bool index_ranks(struct hang *hang, int32_t size)
{
    const struct world *world = hang->world;

    /* The size is the job's own claim, so it must not size our memory. */
    if (size < 1 || (size_t)size / 1024 > world->count)
        return false;
    hang->size = (size_t)size;
    hang->by_number = context_allocate(hang->context, hang->size,
                                       sizeof(const struct report_rank *));
    for (size_t i = 0; hang->by_number && i < world->count; i++) {
        if (world->ranks[i]->rank < 0 || world->ranks[i]->rank >= size)
            return false;
        hang->by_number[world->ranks[i]->rank] = world->ranks[i];
    }
    return hang->by_number != NULL;
}

/* Ranks that wait for one that has failed belong to that finding. */
static bool waits_for_failure(const struct hang *hang)
{
    const struct jm_source *source = hang->context->source;
    const struct report_rank *failed;

    if (source->job->failed_rank_row == JM_NONE)
        return false;
    failed = &source->ranks[source->job->failed_rank_row];
    return failed->world_row == hang->waiter->world_row && !waits(hang, failed);
}

static void apply_hang(struct rule_context *context)
{
    size_t count;
    const struct report_world *worlds =
        context_rows(context, REPORT_WORLDS, &count);

    for (size_t i = 0; i < count; i++) {
        struct hang hang = {.context = context, .world = &context->worlds[i]};

        find_waiter(&hang);
        if (hang.waiter && !waits_for_failure(&hang)
            && (hang.waiter->ended_as_hung
                || (is_long(hang.waiter, WAIT_MIN_SHARE_OF_RUN)
                    && is_stalled(&hang) && is_unusual(&hang, hang.waiter)))
            && index_ranks(&hang, worlds[i].size))
            add_finding(&hang);
        free(hang.by_number);
    }
}

const struct rule rule_hang = {
    .name = "hang",
    .apply = apply_hang,
    .fatal = true,
    .threshold_key = "hang_wait",
    .threshold_default = 1, /* seconds in one MPI call */
};
