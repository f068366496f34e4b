#include "agg/merge/ending.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

/* Slurm ends all of a job's steps within KillWait, which is 30 s by default. */
#define KILL_WAIT_MAX_S 120

/* Why a rank is taken to have failed, in rising order. */
enum certainty {
    NOT_FAILED,
    /* It ended in a step that failed, and nobody saw its status. */
    LEFT_EARLY,
    HAS_BAD_STATUS,
    /* The launcher then kills all ranks, in any order. */
    CALLED_ABORT,
};

struct report_ending ending_of_status(int32_t wait_status, bool running)
{
    struct report_ending ending = {running ? REPORT_STATE_RUNNING
                                           : REPORT_STATE_UNKNOWN,
                                   JM_NONE, JM_NONE};

    if (wait_status < 0)
        return ending;
    if (WIFEXITED(wait_status))
        ending.exit_code = WEXITSTATUS(wait_status);
    else
        ending.signal = WTERMSIG(wait_status);
    ending.state =
        ending.exit_code == 0 ? REPORT_STATE_COMPLETED : REPORT_STATE_FAILED;
    return ending;
}

void ending_fold(struct report_ending *whole, double *whole_time_s,
                 struct report_ending part, double time_s)
{
    static const int gravity[] = {
        [REPORT_STATE_COMPLETED] = 0, [REPORT_STATE_UNKNOWN] = 1,
        [REPORT_STATE_RUNNING] = 2,   [REPORT_STATE_FAILED] = 3,
        [REPORT_STATE_CANCELLED] = 3, [REPORT_STATE_OUT_OF_MEMORY] = 4,
    };

    if (gravity[part.state] > gravity[whole->state]
        || (part.state == whole->state && time_s < *whole_time_s)) {
        *whole = part;
        *whole_time_s = time_s;
    }
}

void post_mortem_add_state(struct post_mortem *post_mortem, const char *state)
{
    /* Nodes ask at different times. The later in this list says more. */
    static const int32_t states[] = {
        REPORT_STATE_COMPLETED,     REPORT_STATE_CANCELLED,
        REPORT_STATE_FAILED,        REPORT_STATE_PREEMPTED,
        REPORT_STATE_OUT_OF_MEMORY, REPORT_STATE_TIMEOUT,
        REPORT_STATE_NODE_FAIL,     REPORT_STATE_REQUEUED,
    };

    for (size_t i = sizeof(states) / sizeof(states[0]); i-- > 0;) {
        if (strcmp(state, report_state_name(states[i])) == 0)
            post_mortem->slurm_state = states[i];
        if (post_mortem->slurm_state == states[i])
            return;
    }
}

static int32_t fatal_signal(struct report_ending ending)
{
    return ending.exit_code > JM_EXIT_SIGNAL_BASE
               ? ending.exit_code - JM_EXIT_SIGNAL_BASE
               : ending.signal;
}

/* Without cgroups, Slurm itself kills a job that it sees over its limit. */
static bool is_out_of_memory(const struct post_mortem_rank *rank)
{
    return rank->task->flags & JM_TASK_OUT_OF_MEMORY
           || (fatal_signal(rank->row->ending) == SIGKILL
               && rank->memory_limit_bytes > 0
               && rank->row->peak_rss_bytes > (double)rank->memory_limit_bytes);
}

static enum certainty certainty_of(const struct post_mortem_rank *rank)
{
    int32_t state = rank->row->ending.state;

    if (rank->row->ended_as_hung)
        return NOT_FAILED;
    if (rank->last_call && strcmp(rank->last_call, "MPI_Abort") == 0)
        return CALLED_ABORT;
    if (state == REPORT_STATE_FAILED || state == REPORT_STATE_OUT_OF_MEMORY)
        return HAS_BAD_STATUS;
    if (state == REPORT_STATE_UNKNOWN && rank->task->flags & JM_TASK_ENDED
        && !rank->row->finalized && rank->step_state == REPORT_STATE_FAILED)
        return LEFT_EARLY;
    return NOT_FAILED;
}

void post_mortem_add_rank(struct post_mortem *post_mortem,
                          const struct post_mortem_rank *rank)
{
    double time_s = rank->task->end_time_s;
    int certainty;

    if (is_out_of_memory(rank))
        rank->row->ending.state = REPORT_STATE_OUT_OF_MEMORY;
    certainty = (int)certainty_of(rank);
    if (certainty == NOT_FAILED)
        return;
    /* Within a step, what is more certain goes before what is earlier. */
    if (post_mortem->certainty == NOT_FAILED
        || (post_mortem->step == rank->row->step
                    && post_mortem->certainty != certainty
                ? certainty > post_mortem->certainty
                : time_s < post_mortem->time_s))
        *post_mortem = (struct post_mortem){
            .slurm_state = post_mortem->slurm_state,
            .certainty = certainty,
            .rank_row = rank->index,
            .step = rank->row->step,
            .is_batch_script = rank->row->step == JM_STEP_BATCH
                               && rank->row->world_row == JM_NONE,
            .time_s = time_s,
            .ending = rank->row->ending,
        };
}

static bool ran_out_of_memory(const struct post_mortem *post_mortem)
{
    return post_mortem->ending.state == REPORT_STATE_OUT_OF_MEMORY;
}

static bool slurm_ended_job(const struct post_mortem *post_mortem)
{
    return post_mortem->slurm_state >= REPORT_STATE_CANCELLED
           && post_mortem->slurm_state != REPORT_STATE_OUT_OF_MEMORY;
}

static bool has_slurms_signal(struct report_ending ending)
{
    int32_t signal = fatal_signal(ending);

    return signal == SIGTERM || signal == SIGKILL || signal == SIGINT;
}

/* As in sacct, a batch script that Slurm ended is cancelled whatever status it
 * then gave.
 */
void post_mortem_settle_step(const struct post_mortem *post_mortem,
                             struct report_step *step, double last_end_time_s)
{
    int32_t *state = &step->ending.state;

    if (*state == REPORT_STATE_RUNNING && post_mortem->slurm_state)
        *state = REPORT_STATE_UNKNOWN;
    if (*state == REPORT_STATE_FAILED && step->step == post_mortem->step
        && ran_out_of_memory(post_mortem))
        *state = REPORT_STATE_OUT_OF_MEMORY;
    else if (slurm_ended_job(post_mortem) && *state != REPORT_STATE_UNKNOWN
             && (step->step == JM_STEP_BATCH
                 || (has_slurms_signal(step->ending)
                     && last_end_time_s - step->end_time_s < KILL_WAIT_MAX_S)))
        *state = REPORT_STATE_CANCELLED;
}

/* A batch script may trap Slurm's signal, and then exit with any status. */
static bool was_ended_by_slurm(const struct post_mortem *post_mortem)
{
    return slurm_ended_job(post_mortem) && !ran_out_of_memory(post_mortem)
           && (has_slurms_signal(post_mortem->ending)
               || post_mortem->certainty == LEFT_EARLY
               || post_mortem->is_batch_script);
}

void post_mortem_settle_job(const struct post_mortem *post_mortem,
                            struct report_job *job)
{
    int32_t state = post_mortem->slurm_state;
    bool failed = job->ending.state == REPORT_STATE_FAILED
                  || job->ending.state == REPORT_STATE_OUT_OF_MEMORY;

    if (post_mortem->certainty != NOT_FAILED
        && !was_ended_by_slurm(post_mortem))
        job->failed_rank_row = post_mortem->rank_row;
    if (failed && ran_out_of_memory(post_mortem)
        && state <= REPORT_STATE_CANCELLED && state != REPORT_STATE_COMPLETED)
        state = REPORT_STATE_OUT_OF_MEMORY;
    if (state != REPORT_STATE_UNKNOWN)
        job->ending.state = state;
}
