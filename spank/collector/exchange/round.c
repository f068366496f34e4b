#include "spank/collector/exchange/round.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

#include "common/clock.h"
#include "spank/collector/exchange/send.h"
#include "spank/system/log.h"
#include "spank/system/loop.h"

/* A branch's answer waits in slurmd's memory until it is read. */
#define BRANCHES_AT_ONCE 4
/* A node that is asked again shows whether its collector is still there. */
#define ASK_AGAIN_MIN_S 2.0
#define ASK_AGAIN_MAX_S 30.0
/* Beyond the node's patience, for an answer to be made and sent. */
#define ANSWER_WAIT_S 60.0

enum branch_state {
    BRANCH_QUEUED,
    BRANCH_ASKED,
    BRANCH_DONE,
};

struct branch {
    /* In the first branch, the nodes that are asked directly and have yet to
     * answer. In any other, all of its nodes.
     */
    struct node_set nodes;
    bool is_relayed;
    enum branch_state state;
    struct send send;
    double ask_time_s;
    double ask_gap_s;
    double deadline_time_s;
};

struct round {
    const struct context *context;
    uint32_t id;
    struct collect_terms terms;
    size_t branch_count;
    struct branch branches[1 + ROUND_GROUP_SIZE];
};

double round_patience_s(enum collect_moment moment)
{
    /* An epilog waits for the job's processes, which Slurm kills only after
     * KillWait and gives up on after UnkillableStepTimeout.
     */
    if (moment == COLLECT_AFTER_JOB)
        return 120;
    return moment == COLLECT_AFTER_STEP ? 5 : 0;
}

/* Removes the nodes that are, or are not, in `others`. */
static void remove_nodes(struct node_set *nodes, const struct node_set *others,
                         bool if_among)
{
    struct node_set kept = {0};

    for (size_t i = 0; i < node_set_count(nodes); i++)
        if ((node_set_find(others, node_set_at(nodes, i)) >= 0) != if_among)
            node_set_add(&kept, node_set_at(nodes, i));
    node_set_release(nodes);
    *nodes = kept;
}

static void remove_node(struct node_set *nodes, const struct node_id *node)
{
    struct node_set one = {0};

    node_set_add(&one, node);
    remove_nodes(nodes, &one, true);
    node_set_release(&one);
}

struct round *round_create(const struct context *context,
                           const struct node_set *nodes,
                           struct collect_terms terms)
{
    const struct node_id own = job_own_node(context->job);
    size_t count = node_set_count(nodes);
    /* Whole groups, since a group's nodes hold each other's backups. */
    size_t branch_size =
        ROUND_GROUP_SIZE
        * howmany(count, (size_t)ROUND_GROUP_SIZE * ROUND_GROUP_SIZE);
    struct round *round = calloc(1, sizeof(*round));

    if (!round)
        return NULL;
    round->context = context;
    round->terms = terms;
    /* An answer to an earlier collector's round must not count for this one. */
    if (getrandom(&round->id, sizeof(round->id), GRND_NONBLOCK) < 0)
        round->id = (uint32_t)fmod(clock_now_s() * 1e3, UINT32_MAX);
    round->id |= 1;
    for (size_t first = 0, end; first < count; first = end) {
        struct branch *branch = &round->branches[round->branch_count++];

        end = first + (first == 0 ? ROUND_GROUP_SIZE : branch_size);
        branch->is_relayed = first > 0;
        node_set_add_range(&branch->nodes, nodes, first, end);
        remove_node(&branch->nodes, &own);
    }
    return round;
}

void round_destroy(struct round *round)
{
    if (!round)
        return;
    for (size_t i = 0; i < round->branch_count; i++) {
        send_release(&round->branches[i].send);
        node_set_release(&round->branches[i].nodes);
    }
    free(round);
}

static void set_deadline(const struct round *round, struct branch *branch)
{
    /* A relay must have the time to give up on its own nodes first. */
    branch->deadline_time_s = clock_now_s()
                              + round_patience_s(round->terms.moment)
                              + ANSWER_WAIT_S * (branch->is_relayed ? 3 : 1);
}

void round_take_answer(struct round *round, const struct message *message)
{
    if (message->round != round->id)
        return;
    for (size_t i = 0; i < round->branch_count; i++) {
        struct branch *branch = &round->branches[i];

        if (branch->state != BRANCH_ASKED)
            continue;
        /* Answers queue up behind each other, so any one is progress. */
        set_deadline(round, branch);
        if (!message->is_last
            || node_set_find(&branch->nodes, &message->sender) < 0)
            continue;
        if (branch->is_relayed)
            node_set_release(&branch->nodes);
        else
            remove_node(&branch->nodes, &message->sender);
    }
}

static void ask(struct round *round, struct branch *branch)
{
    static struct message message;
    struct records text = {.limit = sizeof(message.nodes)};

    message_init(&message, MESSAGE_COLLECT);
    message.round = round->id;
    message.terms = round->terms;
    if (branch->is_relayed)
        node_set_format(&branch->nodes, &text);
    if (text.size > 0 && !text.failed)
        memcpy(message.nodes, text.data, text.size);
    records_release(&text);
    send_start(&branch->send, round->context,
               &(struct send_order){.nodes = &branch->nodes,
                                    .to_all = !branch->is_relayed,
                                    .message = &message});
}

static void advance_branch(struct round *round, struct branch *branch)
{
    enum send_state sent = send_poll(&branch->send);

    if (sent != SEND_IDLE && sent != SEND_RUNNING) {
        if (sent != SEND_REACHED || !branch->is_relayed)
            remove_nodes(&branch->nodes, &branch->send.reached, false);
        send_release(&branch->send);
        branch->ask_gap_s =
            fmin(fmax(2 * branch->ask_gap_s, ASK_AGAIN_MIN_S), ASK_AGAIN_MAX_S);
        branch->ask_time_s = clock_now_s() + branch->ask_gap_s;
    }
    if (node_set_count(&branch->nodes) == 0) {
        branch->state = BRANCH_DONE;
    } else if (loop_is_due(branch->deadline_time_s)) {
        log_line(LOG_WARNING, "%s did not send its part in time",
                 node_set_at(&branch->nodes, 0)->name);
        branch->state = BRANCH_DONE;
    } else if (sent != SEND_RUNNING && loop_is_due(branch->ask_time_s)) {
        ask(round, branch);
    }
}

bool round_advance(struct round *round)
{
    size_t asked_count = 0;

    for (size_t i = 0; i < round->branch_count; i++) {
        struct branch *branch = &round->branches[i];

        if (branch->state == BRANCH_QUEUED && asked_count < BRANCHES_AT_ONCE) {
            branch->state = BRANCH_ASKED;
            set_deadline(round, branch);
        }
        if (branch->state == BRANCH_ASKED)
            advance_branch(round, branch);
        asked_count += branch->state == BRANCH_ASKED;
    }
    return asked_count == 0;
}
