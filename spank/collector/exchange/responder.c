#include "spank/collector/exchange/responder.h"

#include <stdlib.h>

#include "common/clock.h"
#include "spank/collector/exchange/round.h"
#include "spank/collector/exchange/send.h"
#include "spank/system/loop.h"

#define ANSWERS_MAX 16
/* A longer answer takes several messages. */
#define MESSAGE_BYTES_WANTED ((size_t)8 << 20)

struct answer {
    LIST_ENTRY(answer) link;
    struct node_id asker;
    uint32_t round_id;
    struct collect_terms terms;
    double clock_lead_s;
    double patience_time_s;
    double names_time_s;   /* see measurement_await_names() */
    struct round *branch;  /* NULL unless it relays */
    uint64_t asked_serial; /* the store's, when the question came */

    struct send send;
    uint64_t sent_serial; /* of the last stored part that has been sent */
    bool is_making_room;  /* what is being sent is dropped afterwards */
    bool is_last;
};

struct responder {
    const struct context *context;
    LIST_HEAD(, answer) answers;
};

struct responder *responder_create(const struct context *context)
{
    struct responder *responder = calloc(1, sizeof(*responder));

    if (responder)
        responder->context = context;
    return responder;
}

static void destroy_answer(struct answer *answer)
{
    LIST_REMOVE(answer, link);
    round_destroy(answer->branch);
    send_release(&answer->send);
    free(answer);
}

void responder_destroy(struct responder *responder)
{
    if (!responder)
        return;
    for (struct answer *answer = LIST_FIRST(&responder->answers), *next; answer;
         answer = next) {
        next = LIST_NEXT(answer, link);
        destroy_answer(answer);
    }
    free(responder);
}

void responder_take_question(struct responder *responder,
                             const struct message *message)
{
    const struct context *context = responder->context;
    struct node_set branch = {0};
    struct answer *answer;
    size_t count = 0;

    for (answer = LIST_FIRST(&responder->answers); answer;
         answer = LIST_NEXT(answer, link))
        if (answer->round_id == message->round || ++count == ANSWERS_MAX)
            return;
    answer = calloc(1, sizeof(*answer));
    if (!answer)
        return;
    answer->asker = message->sender;
    answer->round_id = message->round;
    answer->terms = message->terms;
    /* The question took some time, so the asker's clock leads by at least this.
     */
    answer->clock_lead_s = message->sent_time_s - clock_now_s();
    answer->patience_time_s =
        clock_now_s() + round_patience_s(message->terms.moment);
    answer->asked_serial = part_store_last_serial(context->store);
    if (*message->nodes && node_set_parse(&branch, message->nodes) == 0)
        answer->branch = round_create(context, &branch, message->terms);
    node_set_release(&branch);
    LIST_INSERT_HEAD(&responder->answers, answer, link);
}

void responder_take_answer(struct responder *responder,
                           const struct message *message)
{
    for (struct answer *answer = LIST_FIRST(&responder->answers); answer;
         answer = LIST_NEXT(answer, link))
        if (answer->branch)
            round_take_answer(answer->branch, message);
}

static bool moment_has_come(const struct context *context,
                            const struct answer *answer)
{
    if (answer->terms.moment == COLLECT_AFTER_JOB
            ? context->job->end_time_s > 0
            : !measurement_runs_step(context->measurement, answer->terms.step))
        return true;
    return loop_is_due(answer->patience_time_s);
}

static void send_batch(const struct context *context, struct answer *answer,
                       bool is_ready)
{
    static struct message message;
    struct bundle_choice parts = {
        .after = answer->sent_serial,
        .through = part_store_batch_end(context->store, answer->sent_serial,
                                        MESSAGE_BYTES_WANTED),
        .except = answer->asker,
        .stale_through = answer->asked_serial,
        .terms = answer->terms,
    };
    struct node_set asker = {0};

    answer->is_making_room = !is_ready;
    answer->is_last =
        is_ready && parts.through == part_store_last_serial(context->store);
    answer->sent_serial = parts.through;
    parts.with_own = answer->is_last;
    if (answer->is_last)
        measurement_refresh(context->measurement);
    message_init(&message, MESSAGE_PARTS);
    message.round = answer->round_id;
    message.is_last = answer->is_last;
    message.clock_lead_s = answer->clock_lead_s;
    node_set_add(&asker, &answer->asker);
    send_start(&answer->send, context,
               &(struct send_order){
                   .nodes = &asker, .message = &message, .parts = &parts});
    node_set_release(&asker);
}

/* Returns whether the answer is over. After a failure, the asker asks again. */
static bool advance_answer(const struct context *context, struct answer *answer)
{
    bool has_branch_parts = !answer->branch || round_advance(answer->branch);
    enum send_state sent = send_poll(&answer->send);
    bool is_ready;

    if (sent == SEND_RUNNING)
        return false;
    if (sent != SEND_IDLE && (sent != SEND_REACHED || answer->is_last))
        return true;
    if (sent == SEND_REACHED && answer->is_making_room)
        part_store_drop(context->store, answer->sent_serial, false);
    send_release(&answer->send);
    is_ready =
        has_branch_parts && moment_has_come(context, answer)
        && measurement_await_names(context->measurement, &answer->names_time_s);
    if (is_ready || (answer->branch && part_store_is_full(context->store)))
        send_batch(context, answer, is_ready);
    return false;
}

void responder_advance(struct responder *responder)
{
    for (struct answer *answer = LIST_FIRST(&responder->answers), *next; answer;
         answer = next) {
        next = LIST_NEXT(answer, link);
        if (advance_answer(responder->context, answer))
            destroy_answer(answer);
    }
}

bool responder_is_idle(const struct responder *responder)
{
    return LIST_EMPTY(&responder->answers);
}

bool responder_owes_final_part(const struct responder *responder)
{
    for (const struct answer *answer = LIST_FIRST(&responder->answers); answer;
         answer = LIST_NEXT(answer, link))
        if (answer->terms.moment == COLLECT_AFTER_JOB && !answer->is_last)
            return true;
    return false;
}
