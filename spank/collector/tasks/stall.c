#include "spank/collector/tasks/stall.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/text_file.h"
#include "spank/system/cgroup.h"

#define CHECK_GAP_MAX_S 1.0
#define CHECKS_PER_LIMIT 8
/* Stacks are taken once a stall is this long, and twice as long as any earlier
 * one. So a healthy job has them taken only a few times.
 */
#define STACKS_AFTER_MIN_S 2.0
#define STACKS_AGAIN_FACTOR 4
/* The ranks must live until their stacks have been read. */
#define STACKS_WAIT_MAX_S 4.0
#define KILL_AFTER_S 10.0

static double stalled_s(const struct stall *stall)
{
    return stall->checked_time_s - stall->since_time_s;
}

/* Slurm suspends a job by a signal, or by freezing its cgroup. */
static bool is_held(int process_fd)
{
    char text[512];
    const char *state;

    if (text_file_read(process_fd, "status", text, sizeof(text)) == 0
        && (state = text_file_field(text, "State"))
        && strchr("Tt", state[strspn(state, " \t")]))
        return true;
    return cgroup_is_frozen(process_fd);
}

/* Returns whether the task has made progress. */
static bool check_task(struct stall *stall, struct task *task, double time_s)
{
    struct segment_progress now;
    bool has_moved, polls;

    if (task->segment_fd < 0 || !segment_read_progress(task->segment_fd, &now))
        return false;
    /* A job that is suspended, or is in a debugger, does not hang. */
    has_moved = now.call_sum != task->progress.call_sum
                || (stall->limit_s > 0 && is_held(task->process_fd));
    polls = !has_moved && now.poll_count != task->progress.poll_count;
    task->polling_s =
        polls ? task->polling_s + time_s - stall->checked_time_s : 0;
    task->progress = now;
    if (stall->vote.rank_count == 0) {
        char world[sizeof(stall->vote.world)];

        /* A launcher that names no world starts one in each step. */
        snprintf(world, sizeof(world), "%s %d", now.world_name,
                 *now.world_name ? 0 : stall->step);
        if (strcmp(world, stall->vote.world) != 0)
            stall->exited_count = 0;
        memcpy(stall->vote.world, world, sizeof(world));
        stall->vote.world_size = now.world_size;
    }
    stall->vote.rank_count++;
    stall->vote.has_waiter |= polls || now.is_in_call;
    return has_moved;
}

static struct jm_stack stack_row(const struct stall *stall,
                                 const struct task *task)
{
    return (struct jm_stack){
        .step = stall->step, .pid = task->row.pid, .time_s = clock_now_s()};
}

static void withdraw_stack(const struct stall *stall, struct task *task)
{
    if (task->has_stall_stack)
        namer_withdraw_stack(stall->namer, stack_row(stall, task));
    task->has_stall_stack = false;
}

static bool is_rank(const struct task *task)
{
    return task->progress.world_size > 0;
}

static void take_stacks(struct stall *stall, struct task_list *tasks)
{
    struct task *task;

    TAILQ_FOREACH(task, tasks, link)
    {
        if (!is_rank(task) || task->progress.is_finalized)
            continue;
        namer_add_stack(stall->namer, stack_row(stall, task), NULL,
                        profile_address_space(task->profile));
        task->has_stall_stack = true;
    }
    stall->stacks_after_s = STACKS_AGAIN_FACTOR * stalled_s(stall);
}

static void check(struct stall *stall, struct task_list *tasks, double time_s)
{
    bool has_moved = false;
    struct task *task;

    stall->vote.rank_count = 0;
    stall->vote.has_waiter = false;
    TAILQ_FOREACH(task, tasks, link)
    has_moved |= check_task(stall, task, time_s);
    if (has_moved || stall->vote.rank_count == 0) {
        stall->longest_s = fmax(stall->longest_s, stalled_s(stall));
        stall->since_time_s = time_s;
        stall->stacks_after_s = 0;
        TAILQ_FOREACH(task, tasks, link)
        withdraw_stack(stall, task);
    }
    stall->checked_time_s = time_s;
    stall->vote.rank_count += stall->exited_count;
    stall->vote.limit_s = stall->limit_s;
    /* The waiting ranks may be on other nodes. */
    if ((stall->vote.has_waiter
         || stall->vote.rank_count < stall->vote.world_size)
        && stalled_s(stall)
               >= fmax(fmax(STACKS_AFTER_MIN_S, 2 * stall->longest_s),
                       stall->stacks_after_s))
        take_stacks(stall, tasks);
}

/* A descriptor of a process's directory in /proc serves as its pidfd. */
static void signal_ranks(struct stall *stall, struct task_list *tasks,
                         int signal_number)
{
    struct task *task;

    TAILQ_FOREACH(task, tasks, link)
    {
        if (!is_rank(task))
            continue;
        task->row.flags |= JM_TASK_HUNG;
        if (syscall(SYS_pidfd_send_signal, task->process_fd, signal_number,
                    NULL, 0)
                < 0
            && errno == ENOSYS
            && faccessat(task->process_fd, "stat", F_OK, 0) == 0)
            kill(task->row.pid, signal_number);
    }
    stall->sent_signal = signal_number;
}

static void end_ranks(struct stall *stall, struct task_list *tasks)
{
    if (stall->stacks_after_s == 0)
        take_stacks(stall, tasks);
    if (stall->sent_signal == 0
        && (!namer_has_stacks(stall->namer)
            || loop_is_due(stall->ending_time_s
                           + fmin(STACKS_WAIT_MAX_S, stall->limit_s / 2))))
        signal_ranks(stall, tasks, SIGTERM);
    if (stall->sent_signal == SIGTERM
        && loop_is_due(stall->ending_time_s + KILL_AFTER_S))
        signal_ranks(stall, tasks, SIGKILL);
}

static bool has_hung_rank(const struct task_list *tasks)
{
    const struct task *task;

    TAILQ_FOREACH(task, tasks, link)
    if (task->row.flags & JM_TASK_HUNG)
        return true;
    return false;
}

void stall_advance(struct stall *stall, struct task_list *tasks)
{
    double gap_s = stall->limit_s > 0 ? fmin(stall->limit_s / CHECKS_PER_LIMIT,
                                             CHECK_GAP_MAX_S)
                                      : CHECK_GAP_MAX_S;
    double time_s = clock_now_s();

    /* A batch script may go on to start other ranks. */
    if (stall->sent_signal != 0 && !has_hung_rank(tasks))
        *stall = (struct stall){stall->step, stall->limit_s, stall->namer,
                                .exited_count = 0};
    if (stall->ending_time_s > 0) {
        end_ranks(stall, tasks);
        return;
    }
    if (stall->checked_time_s == 0)
        stall->since_time_s = stall->checked_time_s = time_s;
    if (time_s >= stall->checked_time_s + gap_s)
        check(stall, tasks, time_s);
    loop_wake_by(stall->checked_time_s + gap_s);
}

/* A rank that ended well was not hung. */
void stall_note_exit(struct stall *stall, struct task *task)
{
    struct segment_progress last;

    if (!is_rank(task))
        return;
    stall->exited_count++;
    if (task->row.wait_status == 0
        || (segment_read_progress(task->segment_fd, &last)
            && last.call_sum != task->progress.call_sum
            && !(task->row.flags & JM_TASK_HUNG))) {
        withdraw_stack(stall, task);
        task->polling_s = 0;
    }
}

const struct stall_vote *stall_vote(const struct stall *stall)
{
    return stall->limit_s > 0 && stall->ending_time_s == 0
                   && stalled_s(stall) >= stall->limit_s
               ? &stall->vote
               : NULL;
}

void stall_end_world(struct stall *stall, const char *world)
{
    if (!stall_vote(stall) || strcmp(world, stall->vote.world) != 0)
        return;
    stall->ending_time_s = clock_now_s();
    loop_wake_by(0);
}
