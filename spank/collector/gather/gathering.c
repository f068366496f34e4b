#include "spank/collector/gather/gathering.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "spank/collector/exchange/controller.h"
#include "spank/collector/exchange/round.h"
#include "spank/collector/exchange/send.h"
#include "spank/collector/gather/census.h"
#include "spank/collector/gather/delivery.h"
#include "spank/protocol/reply.h"

/* How often the ends of steps may make a job ask the controller. */
#define STEP_QUESTIONS_MAX 4
/* An answer from just before the job's end holds for that end too. */
#define ANSWER_HOLDS_S 5.0

/*
 *  COLLECTING ──► ASKING ──► DELIVERING ──► RELEASING ──► OVER
 *    │    ▲     the controller             the other nodes,
 *    ▼    │                                at the job's end
 *  FLUSHING     a store that is full
 */
enum stage {
    STAGE_COLLECTING,
    STAGE_FLUSHING,
    STAGE_ASKING,
    STAGE_DELIVERING,
    STAGE_RELEASING,
    STAGE_OVER,
};

struct gathering {
    const struct context *context;
    const struct gathering_request *request;
    struct gathering_history *history;
    enum stage stage;
    struct round *round;
    struct bundle_choice parts;
    struct census census;

    struct worker question;
    bool has_asked;
    double names_time_s; /* see measurement_await_names() */

    struct delivery deliveries[JOB_AUDIENCES];
    bool has_parts_directory;
    bool has_failed[JOB_AUDIENCES];
    /* The data that is being delivered. */
    uint64_t store_generation;
    double own_changed_time_s;

    struct send release;
    struct gathering_result result;
};

static bool is_for(const struct gathering *gathering, enum purpose purpose)
{
    return gathering->request->purpose == purpose;
}

static bool is_for_user(const struct gathering *gathering)
{
    const struct job *job = gathering->context->job;

    if (is_for(gathering, FOR_STEP_REPORT) || is_for(gathering, FOR_COMMAND))
        return true;
    if (!is_for(gathering, FOR_JOB_END))
        return job->wants_report;
    /* A step whose srun was killed has not got the report that it asked for. */
    return !job->delivered[JOB_FOR_USER]
           && (job->wants_report
               || gathering->census.own_report_count
                      > gathering->history->step_report_count);
}

static bool is_for_site(const struct gathering *gathering)
{
    const struct context *context = gathering->context;

    return is_for(gathering, FOR_JOB_END) && *context->config->archive
           && !context->job->without_slurm
           && !context->job->delivered[JOB_FOR_SITE];
}

static bool needs_controller(const struct gathering *gathering)
{
    const struct gathering_history *history = gathering->history;
    const struct job *job = gathering->context->job;
    bool has_failure = gathering->census.last_step_failed;

    if (job->without_slurm || *job->state || is_for(gathering, FOR_COMMAND)
        || (!is_for_user(gathering) && !is_for_site(gathering)))
        return false;
    if (is_for(gathering, FOR_BATCH_END) || history->question_count == 0)
        return true;
    if (is_for(gathering, FOR_JOB_END))
        return has_failure
               || clock_now_s() - history->questioned_time_s > ANSWER_HOLDS_S;
    return (has_failure || !*job->facts.work_dir)
           && history->question_count < STEP_QUESTIONS_MAX;
}

/* This is tried at the start, so that the answer is there when the parts are,
 * and again with what the parts say.
 */
static void ask_controller_if_needed(struct gathering *gathering)
{
    census_take(gathering->context, &gathering->census);
    if (gathering->has_asked || !needs_controller(gathering))
        return;
    gathering->has_asked = true;
    gathering->history->question_count++;
    gathering->history->questioned_time_s = clock_now_s();
    controller_start(&gathering->question, gathering->context->job->facts.id);
}

/* Returns false while the answer is outstanding. */
static bool hear_controller(struct gathering *gathering)
{
    static struct controller_answer answer;
    const struct context *context = gathering->context;

    if (worker_is_running(&gathering->question))
        return false;
    if (!gathering->question.is_started)
        return true;
    controller_read(&gathering->question, &answer);
    worker_release(&gathering->question);
    if (answer.found == 1
        && job_learn_from_controller(context->job, &answer.status))
        measurement_note_change(context->measurement);
    spool_save_job(context->spool, context->job);
    return true;
}

static struct collect_terms terms_of(const struct gathering_request *request)
{
    struct collect_terms terms = {
        .moment = COLLECT_AFTER_STEP,
        .step = request->step,
        .only_step_nodes = request->purpose == FOR_STEP_REPORT,
    };

    if (request->purpose == FOR_COMMAND)
        terms.moment = COLLECT_NOW;
    else if (request->purpose == FOR_JOB_END)
        terms.moment = COLLECT_AFTER_JOB;
    return terms;
}

struct gathering *gathering_create(const struct context *context,
                                   const struct gathering_request *request,
                                   struct gathering_history *history)
{
    struct gathering *gathering = calloc(1, sizeof(*gathering));

    if (!gathering)
        return NULL;
    gathering->context = context;
    gathering->request = request;
    gathering->history = history;
    gathering->parts.terms = terms_of(request);
    gathering->parts.stale_through =
        request->purpose == FOR_JOB_END
            ? UINT64_MAX
            : part_store_last_serial(context->store);
    gathering->has_parts_directory = request->purpose != FOR_STEP_REPORT
                                     && context->job->has_parts_directory;
    gathering->round =
        round_create(context, &request->nodes, gathering->parts.terms);
    if (!gathering->round) {
        free(gathering);
        return NULL;
    }
    ask_controller_if_needed(gathering);
    return gathering;
}

void gathering_destroy(struct gathering *gathering)
{
    if (!gathering)
        return;
    round_destroy(gathering->round);
    worker_release(&gathering->question);
    for (int audience = 0; audience < JOB_AUDIENCES; audience++)
        delivery_release(&gathering->deliveries[audience]);
    send_release(&gathering->release);
    free(gathering);
}

void gathering_take_answer(struct gathering *gathering,
                           const struct message *message)
{
    round_take_answer(gathering->round, message);
}

/* Whether the job's latest report holds just what a new one would. */
static bool has_same_report(const struct gathering *gathering)
{
    const struct gathering_history *history = gathering->history;

    return is_for(gathering, FOR_JOB_END) && history->has_report
           && gathering->census.has_all_nodes && !gathering->has_parts_directory
           && history->store_generation == gathering->store_generation
           && history->own_changed_time_s == gathering->own_changed_time_s;
}

static void start_deliveries(struct gathering *gathering, bool is_last)
{
    const struct gathering_request *request = gathering->request;
    const struct context *context = gathering->context;
    struct delivery_order order = {
        .recipient = is_for(gathering, FOR_COMMAND) ? TO_CALLBACK : TO_REPORT,
        .is_last = is_last,
        .step_output = request->output,
        .step_directory = request->directory,
        .has_parts_directory = gathering->has_parts_directory,
        .callback = &request->callback,
    };

    census_take(context, &gathering->census);
    gathering->store_generation = part_store_generation(context->store);
    gathering->own_changed_time_s =
        measurement_changed_time_s(context->measurement);
    gathering->parts.through = part_store_last_serial(context->store);
    gathering->parts.with_own = is_last;
    order.parts = gathering->parts;
    order.keeps_parts_directory =
        is_for(gathering, FOR_JOB_END) && !gathering->census.has_all_nodes;
    if (is_last && has_same_report(gathering))
        order.earlier = &gathering->history->report;
    if (is_for_user(gathering) && !gathering->has_failed[JOB_FOR_USER])
        delivery_start(&gathering->deliveries[JOB_FOR_USER], context, &order);
    order.recipient = TO_ARCHIVE;
    if (is_for_site(gathering) && !gathering->has_failed[JOB_FOR_SITE])
        delivery_start(&gathering->deliveries[JOB_FOR_SITE], context, &order);
}

static void add_warning(struct gathering_result *result, const char *warning)
{
    size_t length = strlen(result->warnings);

    if (*warning)
        snprintf(result->warnings + length, sizeof(result->warnings) - length,
                 REPLY_WARNING_PREFIX "%s\n", warning);
}

static void take_user_outcome(struct gathering *gathering,
                              const struct outcome *outcome)
{
    struct gathering_history *history = gathering->history;
    const struct context *context = gathering->context;

    gathering->has_parts_directory = outcome->has_parts_directory;
    add_warning(&gathering->result, outcome->warning.text);
    memcpy(gathering->result.summary, outcome->summary,
           sizeof(outcome->summary));
    if (is_for(gathering, FOR_STEP_REPORT))
        history->step_report_count += *outcome->directory != '\0';
    if (is_for(gathering, FOR_STEP_REPORT) || is_for(gathering, FOR_COMMAND))
        return;
    job_set_parts_directory(context->job, outcome->has_parts_directory);
    history->has_report =
        *outcome->directory
        && (!is_for(gathering, FOR_JOB_END) || gathering->census.has_all_nodes);
    history->report = *outcome;
    history->store_generation = gathering->store_generation;
    history->own_changed_time_s = gathering->own_changed_time_s;
}

/* Returns whether that audience's delivery has ended, or was not needed. */
static bool advance_delivery(struct gathering *gathering,
                             enum job_audience audience)
{
    struct delivery *delivery = &gathering->deliveries[audience];
    enum delivery_state state = delivery_advance(delivery);

    if (state == DELIVERY_RUNNING || state == DELIVERY_IDLE)
        return state == DELIVERY_IDLE;
    gathering->has_failed[audience] |= state == DELIVERY_FAILED;
    if (audience == JOB_FOR_USER)
        take_user_outcome(gathering, &delivery->outcome);
    else
        gathering->result.site_warning = delivery->outcome.warning;
    delivery_release(delivery);
    return true;
}

/* The other nodes keep their parts until the report is safe: either it has been
 * delivered, or this node has all the parts on its disk for a later try.
 */
static void start_release(struct gathering *gathering, bool is_delivered)
{
    static struct message message;
    const struct context *context = gathering->context;
    struct gathering_result *result = &gathering->result;
    struct node_set nodes = {0};

    result->has_released =
        is_delivered || part_store_is_on_disk(context->store);
    for (const struct stored_part *part = part_store_first(context->store);
         part && result->has_released; part = TAILQ_NEXT(part, link))
        if (part->info.is_final && part->serial <= gathering->parts.through)
            node_set_add(&nodes, &part->info.node);
    node_set_sort(&nodes);
    message_init(&message, MESSAGE_RELEASE);
    snprintf(message.text, sizeof(message.text), "%s", result->summary);
    if (node_set_count(&nodes) > 0)
        send_start(&gathering->release, context,
                   &(struct send_order){.nodes = &nodes,
                                        .to_all = true,
                                        .message = &message,
                                        .syncs_store = !is_delivered});
    node_set_release(&nodes);
}

/* Whether no part has changed since the delivery began. */
static bool is_delivery_current(const struct gathering *gathering)
{
    const struct context *context = gathering->context;
    struct census now;

    census_take(context, &now);
    return gathering->store_generation == part_store_generation(context->store)
           && gathering->census.final_count == now.final_count;
}

static void finish_job(struct gathering *gathering)
{
    const struct context *context = gathering->context;
    bool is_current = is_delivery_current(gathering);
    bool has_failed = gathering->has_failed[JOB_FOR_USER]
                      || gathering->has_failed[JOB_FOR_SITE];

    for (int audience = 0; audience < JOB_AUDIENCES; audience++)
        job_set_delivered(context->job, audience,
                          is_current && !gathering->has_failed[audience]);
    spool_save_job(context->spool, context->job);
    gathering->result.has_all_nodes = gathering->census.has_all_nodes;
    gathering->result.has_late_parts = !is_current;
    start_release(gathering, !has_failed);
}

static enum stage collect(struct gathering *gathering)
{
    const struct context *context = gathering->context;
    bool has_all_answers = round_advance(gathering->round);

    if (part_store_is_full(context->store)) {
        /* The path of the parts directory may depend on the answer. */
        if (!hear_controller(gathering))
            return STAGE_COLLECTING;
        start_deliveries(gathering, false);
        return STAGE_FLUSHING;
    }
    if (!has_all_answers)
        return STAGE_COLLECTING;
    ask_controller_if_needed(gathering);
    return STAGE_ASKING;
}

static enum stage flush(struct gathering *gathering)
{
    bool user_is_done = advance_delivery(gathering, JOB_FOR_USER);

    if (!advance_delivery(gathering, JOB_FOR_SITE) || !user_is_done)
        return STAGE_FLUSHING;
    part_store_drop(gathering->context->store, gathering->parts.through,
                    is_for(gathering, FOR_JOB_END)
                        && !gathering->has_failed[JOB_FOR_USER]
                        && !gathering->has_failed[JOB_FOR_SITE]);
    return STAGE_COLLECTING;
}

static enum stage ask(struct gathering *gathering)
{
    if (!measurement_await_names(gathering->context->measurement,
                                 &gathering->names_time_s)
        || !hear_controller(gathering))
        return STAGE_ASKING;
    measurement_refresh(gathering->context->measurement);
    census_take(gathering->context, &gathering->census);
    /* Slurm is still ending those steps, or will once the script's is over. */
    if (is_for(gathering, FOR_BATCH_END)
        && gathering->census.has_running_step) {
        gathering->result.is_put_off = true;
        return STAGE_OVER;
    }
    if (is_for_user(gathering))
        add_warning(&gathering->result, gathering->census.trouble.text);
    start_deliveries(gathering, true);
    return STAGE_DELIVERING;
}

static enum stage deliver(struct gathering *gathering)
{
    gathering->result.has_text = advance_delivery(gathering, JOB_FOR_USER);
    if (!advance_delivery(gathering, JOB_FOR_SITE)
        || !gathering->result.has_text)
        return STAGE_DELIVERING;
    if (!is_for(gathering, FOR_JOB_END))
        return STAGE_OVER;
    finish_job(gathering);
    return STAGE_RELEASING;
}

/* A node that misses its release announces its end again. */
static enum stage release(struct gathering *gathering)
{
    return send_poll(&gathering->release) == SEND_RUNNING ? STAGE_RELEASING
                                                          : STAGE_OVER;
}

bool gathering_advance(struct gathering *gathering)
{
    static enum stage (*const handlers[])(struct gathering *) = {
        [STAGE_COLLECTING] = collect, [STAGE_FLUSHING] = flush,
        [STAGE_ASKING] = ask,         [STAGE_DELIVERING] = deliver,
        [STAGE_RELEASING] = release,
    };

    while (gathering->stage != STAGE_OVER) {
        enum stage next = handlers[gathering->stage](gathering);

        if (next == gathering->stage)
            return false;
        gathering->stage = next;
    }
    return true;
}

const struct gathering_result *
gathering_result(const struct gathering *gathering)
{
    return &gathering->result;
}
