#include "spank/collector/exchange/backup.h"

#include <math.h>
#include <sys/param.h>

#include "common/clock.h"
#include "spank/collector/exchange/round.h"
#include "spank/system/loop.h"

/* The copy lags by this share of the job's time so far. */
#define LAG_SHARE 0.25
#define GAP_MIN_S 2.0
#define GAP_MAX_S 300.0
/* Each gap is cut by up to this share, so that nodes do not send in step. */
#define JITTER_SHARE 0.25
/* After a step's end a copy is made sooner, but not if the job is ending. */
#define AFTER_STEP_S 1.0
/* At this rate, compressing and sending takes about 0.1% of a core. */
#define BYTES_PER_S 50e3

/* From 0 to 1. Nodes do not reach this line in the same microsecond. */
static double jitter(void)
{
    return fmod(clock_now_s() * 1e3, 1);
}

static double gap_min_s(const struct context *context)
{
    return fmax(
        fmax(GAP_MIN_S, measurement_affordable_gap_s(context->measurement)),
        (double)measurement_log_bytes(context->measurement) / BYTES_PER_S);
}

static void plan_next(struct backup *backup, const struct context *context)
{
    double time_s = clock_now_s();
    double gap_s = (time_s - context->job->start_time_s) * LAG_SHARE;

    gap_s = fmin(fmax(gap_s, gap_min_s(context)), GAP_MAX_S);
    backup->sent_time_s = time_s;
    backup->next_time_s = time_s + gap_s * (1 - JITTER_SHARE * jitter());
}

static void list_holders(const struct job *job, struct node_set *holders)
{
    struct node_set nodes = {0};
    size_t own = job_list_nodes(job, &nodes);
    size_t first = own - own % ROUND_GROUP_SIZE;

    /* The last group may be this node alone. */
    if (first > 0 && first + 1 == node_set_count(&nodes))
        first -= ROUND_GROUP_SIZE;
    node_set_add_range(holders, &nodes, first, own);
    node_set_add_range(holders, &nodes, own + 1, first + ROUND_GROUP_SIZE);
    node_set_release(&nodes);
}

static void send_copy(struct backup *backup, const struct context *context)
{
    static struct message message;
    const struct bundle_choice parts = {.with_own = true,
                                        .terms.step = JM_NONE};
    struct node_set holders = {0};

    backup->sent_changed_time_s =
        measurement_changed_time_s(context->measurement);
    list_holders(context->job, &holders);
    message_init(&message, MESSAGE_PARTS);
    if (node_set_count(&holders) > 0)
        send_start(&backup->send, context,
                   &(struct send_order){.nodes = &holders,
                                        .message = &message,
                                        .parts = &parts});
    node_set_release(&holders);
}

void backup_advance(struct backup *backup, const struct context *context)
{
    size_t log_bytes = measurement_log_bytes(context->measurement);
    enum send_state sent = send_poll(&backup->send);

    if (backup->next_time_s == 0)
        plan_next(backup, context);
    if (log_bytes != backup->seen_log_bytes) {
        backup->seen_log_bytes = log_bytes;
        backup->next_time_s =
            fmin(backup->next_time_s,
                 fmax(clock_now_s() + AFTER_STEP_S * (1 + jitter()),
                      backup->sent_time_s + gap_min_s(context)));
    }
    if (sent == SEND_RUNNING || !loop_is_due(backup->next_time_s))
        return;
    if (sent != SEND_REACHED
        || backup->sent_changed_time_s
               != measurement_changed_time_s(context->measurement))
        send_copy(backup, context);
    plan_next(backup, context);
    loop_wake_by(backup->next_time_s);
}

void backup_release(struct backup *backup)
{
    send_release(&backup->send);
}
