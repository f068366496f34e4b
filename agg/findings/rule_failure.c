/* The rank that failed first. */
#include <signal.h>
#include <string.h>

#include "agg/findings/rules.h"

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
        return "get a core file: ulimit -c unlimited; srun --propagate=CORE";
    case JM_NONE:
        return "read its last output; srun --label marks each line's rank";
    default:
        return "find who sent the signal: a user, a script or the kernel";
    }
}

static void apply_failed_rank(struct rule_context *context)
{
    const struct jm_source *source = context->source;
    const struct report_rank *rank;
    struct finding *finding;
    const char *call;

    if (source->job->failed_rank_row == JM_NONE)
        return;
    rank = &source->ranks[source->job->failed_rank_row];
    call = rank->last_call_row == JM_NONE
               ? ""
               : source->calls[rank->last_call_row].name;
    /* A failure may or may not have cost the job its results. */
    finding = context_add(context, rank, NAN);
    finding->phase_row = rank->last_phase_row;
    if (rank->step == JM_STEP_BATCH && rank->world_row == JM_NONE)
        finding_append(finding->message, "the batch script");
    else
        finding_append_rank(finding->message, context, rank);
    describe_ending(context, finding, rank, call);
    finding_append_phase(finding->message, context, "", rank->last_phase_row);
    finding_append(finding->evidence, "it was the first to fail, after %s",
                   SECONDS(rank->elapsed_s));
    if (rank->peak_rss_bytes > 0)
        finding_append(finding->evidence, ", with a peak of %s",
                       BYTES(rank->peak_rss_bytes));
    if (*call)
        finding_append(finding->evidence, "; its last MPI call was %s", call);
    finding_append(finding->action, "%s", remedy(context, rank));
}

const struct rule rule_failed_rank = {
    .name = "failed_rank",
    .apply = apply_failed_rank,
    .fatal = true,
};
