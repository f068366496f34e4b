#include "spank/collector/gather/delivery.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "spank/collector/output/become.h"
#include "spank/collector/output/callback.h"
#include "spank/collector/output/inbox.h"
#include "spank/collector/output/report.h"
#include "spank/system/log.h"
#include "spank/system/loop.h"

#define TRIES_MAX 3
#define RETRY_GAP_S 1.0
/* These are ten times what a merge takes, and more. */
#define TIMEOUT_S 600.0
#define TIMEOUT_S_PER_NODE 0.2
#define TIMEOUT_NODES_MAX 20000

static int prepare(void *context)
{
    struct delivery *delivery = context;

    return bundle_build(delivery->context, &delivery->order.parts,
                        &delivery->bundle);
}

static enum output_status write_report(struct delivery *delivery,
                                       struct byte_span parts)
{
    const struct delivery_order *order = &delivery->order;
    const struct report_order report = {
        .destination = {.job = delivery->context->job,
                        .step_output = order->step_output,
                        .step_directory = order->step_directory,
                        .fallback = delivery->fallback},
        .parts = parts,
        .has_parts_directory = order->has_parts_directory,
        .keeps_parts_directory = order->keeps_parts_directory,
        .is_last_try = delivery->try_count == TRIES_MAX,
    };
    struct stat status;

    if (order->earlier && stat(order->earlier->directory, &status) == 0) {
        delivery->outcome = *order->earlier;
        return OUTPUT_DONE;
    }
    return order->is_last ? report_write(&report, &delivery->outcome)
                          : report_stage(&report, &delivery->outcome);
}

static enum output_status deliver(struct delivery *delivery)
{
    const struct delivery_order *order = &delivery->order;
    const struct context *context = delivery->context;
    struct outcome *outcome = &delivery->outcome;
    struct byte_span parts = {(char *)delivery->bundle.data,
                              delivery->bundle.size};

    if (order->recipient == TO_ARCHIVE)
        return inbox_deliver(context->job, context->config, parts,
                             order->is_last, outcome);
    if (become_job_user(context->job) < 0) {
        jm_fail(&outcome->warning, "cannot become the job's user on %s: %s",
                context->job->facts.node, strerror(errno));
        return OUTPUT_FAILED;
    }
    if (order->recipient == TO_REPORT)
        return write_report(delivery, parts);
    return callback_answer(order->callback,
                           order->is_last ? CALLBACK_LAST_PARTS
                                          : CALLBACK_PARTS,
                           parts, &outcome->warning)
                   < 0
               ? OUTPUT_FAILED
               : OUTPUT_DONE;
}

static int run(void *context)
{
    struct delivery *delivery = context;
    enum output_status status = deliver(delivery);

    files_write_all(STDOUT_FILENO, &delivery->outcome,
                    sizeof(delivery->outcome));
    return (int)status;
}

static void start_try(struct delivery *delivery)
{
    uint32_t node_count = delivery->context->job->facts.node_count;
    double timeout_s = TIMEOUT_S;

    if (node_count <= TIMEOUT_NODES_MAX)
        timeout_s += TIMEOUT_S_PER_NODE * node_count;
    delivery->try_count++;
    delivery->outcome = (struct outcome){0};
    worker_start(&delivery->worker,
                 &(struct worker_plan){.prepare = prepare,
                                       .run = run,
                                       .context = delivery,
                                       .timeout_s = timeout_s});
}

void delivery_start(struct delivery *delivery, const struct context *context,
                    const struct delivery_order *order)
{
    delivery_release(delivery);
    delivery->context = context;
    delivery->order = *order;
    delivery->state = DELIVERY_RUNNING;
    start_try(delivery);
}

/* The worker ran as the job's user, so its text is not trusted to end. */
static void read_outcome(struct delivery *delivery)
{
    static const char *const names[] = {[TO_REPORT] = "the report",
                                        [TO_ARCHIVE] = "the archive's copy",
                                        [TO_CALLBACK] = "an answer"};
    struct outcome *outcome = &delivery->outcome;

    if (files_read_at(delivery->worker.output_fd, outcome, sizeof(*outcome), 0)
        < 0) {
        *outcome = (struct outcome){.has_parts_directory =
                                        delivery->order.has_parts_directory};
        jm_fail(&outcome->warning, "the process that wrote %s on %s %s",
                names[delivery->order.recipient],
                delivery->context->job->facts.node,
                delivery->worker.status == WORKER_TIMED_OUT
                    ? "took too long, perhaps for a file system that hangs"
                    : "did not finish");
    }
    outcome->warning.text[sizeof(outcome->warning.text) - 1] = '\0';
    outcome->summary[sizeof(outcome->summary) - 1] = '\0';
    outcome->directory[sizeof(outcome->directory) - 1] = '\0';
}

static void take_result(struct delivery *delivery)
{
    const struct context *context = delivery->context;
    const char *warning = delivery->outcome.warning.text;
    int status = delivery->worker.status;

    read_outcome(delivery);
    worker_release(&delivery->worker);
    if (status == OUTPUT_NEEDS_FALLBACK && !*delivery->fallback
        && spool_make_fallback(context->spool, &context->job->facts,
                               delivery->fallback)
               == 0) {
        delivery->try_count--;
        start_try(delivery);
    } else if ((status == WORKER_KILLED || status == OUTPUT_MERGE_FAILED)
               && delivery->try_count < TRIES_MAX) {
        log_line(LOG_INFO, "%s; trying again", warning);
        delivery->retry_time_s =
            clock_now_s() + RETRY_GAP_S * delivery->try_count;
    } else {
        if (*warning)
            log_line(LOG_WARNING, "%s", warning);
        delivery->state =
            status == OUTPUT_DONE ? DELIVERY_DONE : DELIVERY_FAILED;
    }
}

enum delivery_state delivery_advance(struct delivery *delivery)
{
    if (delivery->worker.is_started && !worker_is_running(&delivery->worker))
        take_result(delivery);
    if (delivery->state == DELIVERY_RUNNING && !delivery->worker.is_started
        && loop_is_due(delivery->retry_time_s))
        start_try(delivery);
    return delivery->state;
}

void delivery_release(struct delivery *delivery)
{
    worker_release(&delivery->worker);
    memset(delivery, 0, sizeof(*delivery));
}
