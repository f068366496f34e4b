/* The rank that failed first. */
#include <signal.h>
#include <string.h>

#include "agg/findings/code.h"
#include "agg/findings/rules.h"

/* A launcher takes a few seconds to end the other ranks. */
#define LATER_WAIT_MIN_S 10

static bool ran_out_of_memory(const struct rule_context *context,
                              const struct report_rank *rank)
{
    return rank->ending.state == REPORT_STATE_OUT_OF_MEMORY
           || (rank->ending.signal == SIGKILL
               && context->source->job->ending.state
                      == REPORT_STATE_OUT_OF_MEMORY);
}

static void describe_ending(const struct rule_context *context,
                            struct finding *finding,
                            const struct report_rank *rank, const char *call)
{
    int signal_number = rank->ending.signal;

    if (ran_out_of_memory(context, rank))
        finding_append(finding->message, " ran out of memory");
    else if (strcmp(call, "MPI_Abort") == 0)
        finding_append(finding->message, " called MPI_Abort");
    else if (signal_number > 0)
        finding_append(finding->message, " died of signal %d (%s)",
                       signal_number, strsignal(signal_number));
    else if (rank->ending.exit_code > 0)
        finding_append(finding->message, " exited with status %d",
                       rank->ending.exit_code);
    else
        finding_append(finding->message, " ended without MPI_Finalize");
}

static const char *remedy(const struct rule_context *context,
                          const struct report_rank *rank)
{
    if (ran_out_of_memory(context, rank))
        return "ask for more memory with --mem or --mem-per-cpu, or use more "
               "nodes";
    switch (rank->ending.signal) {
    case SIGSEGV:
    case SIGBUS:
    case SIGFPE:
    case SIGILL:
    case SIGABRT:
        if (rank->stack_signal > 0)
            return "'joulemark stacks' shows the calls; compile with -g for "
                   "lines";
        return "get a core file: ulimit -c unlimited; srun --propagate=CORE";
    case JM_NONE:
        return "read its last output; srun --label marks each line's rank";
    default:
        return "find who sent the signal: a user, a script or the kernel";
    }
}

/* The others then wait in MPI until something ends them. That is no hang of its
 * own, but it is what the failure cost.
 */
static double find_later_wait_s(const struct rule_context *context,
                                const struct report_rank *failed)
{
    double failure_time_s = failed->start_time_s + failed->elapsed_s;
    const struct world *world;
    double wait_s = 0;

    if (failed->world_row == JM_NONE)
        return NAN;
    world = &context->worlds[failed->world_row];
    for (size_t i = 0; i < world->count; i++) {
        const struct report_rank *rank = world->ranks[i];

        if (!isnan(rank->in_call_s))
            wait_s = fmax(wait_s, fmin(rank->in_call_s, rank->start_time_s
                                                            + rank->elapsed_s
                                                            - failure_time_s));
    }
    return wait_s >= LATER_WAIT_MIN_S ? wait_s : NAN;
}

static void apply_failed_rank(struct rule_context *context)
{
    const struct jm_source *source = context->source;
    const struct report_rank *rank;
    struct finding *finding;
    const char *call;
    double wait_s;

    if (source->job->failed_rank_row == JM_NONE)
        return;
    rank = &source->ranks[source->job->failed_rank_row];
    call = rank->last_call_row == JM_NONE
               ? ""
               : source->calls[rank->last_call_row].name;
    /* A failure may or may not have cost the job its results. */
    wait_s = find_later_wait_s(context, rank);
    finding = context_add(
        context, rank,
        isnan(wait_s) ? NAN
                      : context_world_core_s(
                          context, &context->worlds[rank->world_row], wait_s));
    finding->phase_row = rank->last_phase_row;
    if (rank->step == JM_STEP_BATCH && rank->world_row == JM_NONE)
        finding_append(finding->message, "the batch script");
    else
        finding_append_rank(finding->message, context, rank);
    describe_ending(context, finding, rank, call);
    if (rank->stack_signal < 0
        || !finding_append_place(finding->message, context, "", rank))
        finding_append_phase(finding->message, context, "",
                             rank->last_phase_row);
    finding_append(finding->evidence, "it was the first to fail, after %s",
                   SECONDS(rank->elapsed_s));
    if (rank->peak_rss_bytes > 0)
        finding_append(finding->evidence, ", with a peak of %s",
                       BYTES(rank->peak_rss_bytes));
    if (*call)
        finding_append(finding->evidence, "; its last MPI call was %s", call);
    finding_append(finding->action, "%s", remedy(context, rank));
    if (isnan(wait_s))
        return;
    finding_append(finding->message, "; the others then waited %s",
                   SECONDS(wait_s));
    finding_append(finding->action,
                   "; srun --kill-on-bad-exit ends the others too");
}

const struct rule rule_failed_rank = {
    .name = "failed_rank",
    .apply = apply_failed_rank,
    .fatal = true,
};
