#include "spank/collector/exchange/hang.h"

#include "common/clock.h"
#include "spank/system/log.h"
#include "spank/system/loop.h"

/* As parts of the user's limit. */
#define VOTE_GAP_SHARE 0.125
#define VOTE_LIFE_SHARE 0.5

struct vote {
    struct node_id node;
    int32_t step;
    double expiry_time_s;
    struct stall_vote stall;
};

static void end_own_ranks(const struct context *context, const char *world)
{
    for (size_t i = 0; i < measurement_step_count(context->measurement); i++)
        stall_end_world(
            step_stall(measurement_step_at(context->measurement, i)), world);
}

static void send_vote(struct hang *hang, const struct context *context,
                      int32_t step, const struct stall_vote *vote)
{
    static struct message message;
    struct node_set nodes = {0};

    message_init(&message, MESSAGE_STALLED);
    snprintf(message.text, sizeof(message.text), "%s", vote->world);
    message.terms.step = step;
    message.world_size = vote->world_size;
    message.rank_count = vote->rank_count;
    message.has_waiter = vote->has_waiter;
    message.hang_limit_s = vote->limit_s;
    job_list_nodes(context->job, &nodes);
    send_release(&hang->own_vote);
    send_start(&hang->own_vote, context,
               &(struct send_order){.nodes = &nodes, .message = &message});
    node_set_release(&nodes);
    hang->next_vote_time_s = clock_now_s() + VOTE_GAP_SHARE * vote->limit_s;
}

/* The steps take turns to send. */
void hang_advance(struct hang *hang, const struct context *context)
{
    size_t count = measurement_step_count(context->measurement);
    size_t first = hang->next_step;

    send_poll(&hang->verdict);
    for (size_t i = first; i < first + count; i++) {
        struct step *step =
            measurement_step_at(context->measurement, i % count);
        const struct stall_vote *vote = stall_vote(step_stall(step));

        if (!vote)
            continue;
        if (vote->rank_count >= vote->world_size) {
            if (vote->has_waiter)
                stall_end_world(step_stall(step), vote->world);
        } else if (!context->job->without_slurm
                   && send_poll(&hang->own_vote) != SEND_RUNNING
                   && loop_is_due(hang->next_vote_time_s)) {
            send_vote(hang, context, step_row(step)->id, vote);
            hang->next_step = (i + 1) % count;
        }
    }
}

/* Also drops the votes that have expired. */
static void store_vote(struct hang *hang, const struct vote *vote)
{
    struct vote *votes = hang->votes.items;
    double time_s = clock_now_s();
    size_t kept = 0;

    for (size_t i = 0; i < hang->votes.count; i++)
        if (votes[i].expiry_time_s > time_s
            && (votes[i].step != vote->step
                || !node_id_equal(&votes[i].node, &vote->node)))
            votes[kept++] = votes[i];
    hang->votes.count = kept;
    array_append(&hang->votes, vote, sizeof(*vote), 1);
}

static void count_votes(struct hang *hang, const struct context *context,
                        const struct stall_vote *latest)
{
    static struct message message;
    const struct vote *votes = hang->votes.items;
    struct node_set voters = {0};
    uint64_t rank_count = 0;
    bool has_waiter = false;

    for (size_t i = 0; i < hang->votes.count; i++) {
        if (strcmp(votes[i].stall.world, latest->world) == 0) {
            rank_count += votes[i].stall.rank_count;
            has_waiter |= votes[i].stall.has_waiter;
        }
    }
    if (rank_count < latest->world_size || !has_waiter
        || send_poll(&hang->verdict) == SEND_RUNNING)
        return;
    for (size_t i = 0; i < hang->votes.count; i++)
        if (strcmp(votes[i].stall.world, latest->world) == 0
            && node_set_find(&voters, &votes[i].node) < 0)
            node_set_add(&voters, &votes[i].node);
    log_line(LOG_INFO,
             "its ranks hang, and are ended as --joulemark-hang asks");
    message_init(&message, MESSAGE_END_WORLD);
    snprintf(message.text, sizeof(message.text), "%s", latest->world);
    send_release(&hang->verdict);
    send_start(&hang->verdict, context,
               &(struct send_order){
                   .nodes = &voters, .to_all = true, .message = &message});
    node_set_release(&voters);
}

void hang_take_message(struct hang *hang, const struct context *context,
                       const struct message *message)
{
    struct vote vote = {
        .node = message->sender,
        .step = message->terms.step,
        .expiry_time_s =
            clock_now_s() + VOTE_LIFE_SHARE * message->hang_limit_s,
        .stall = {.world_size = message->world_size,
                  .rank_count = message->rank_count,
                  .has_waiter = message->has_waiter},
    };

    if (message->type == MESSAGE_END_WORLD) {
        end_own_ranks(context, message->text);
        return;
    }
    snprintf(vote.stall.world, sizeof(vote.stall.world), "%s", message->text);
    store_vote(hang, &vote);
    count_votes(hang, context, &vote.stall);
}

void hang_release(struct hang *hang)
{
    send_release(&hang->own_vote);
    send_release(&hang->verdict);
    array_release(&hang->votes);
}
