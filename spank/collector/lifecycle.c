#include "spank/collector/lifecycle.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "spank/collector/exchange/backup.h"
#include "spank/collector/exchange/election.h"
#include "spank/collector/exchange/hang.h"
#include "spank/collector/exchange/intake.h"
#include "spank/collector/exchange/liveness.h"
#include "spank/collector/exchange/responder.h"
#include "spank/collector/gather/delivery.h"
#include "spank/collector/gather/gatherer.h"
#include "spank/protocol/reply.h"
#include "spank/system/log.h"
#include "spank/system/loop.h"

#define ANNOUNCE_GAP_MIN_S 5.0
#define ANNOUNCE_GAP_MAX_S 300.0
/* The epilog of a node that does not gather waits only this long. In a small
 * job the report is then there before the job leaves the queue.
 */
#define EPILOG_WAIT_S 3.0
/* A node that has waited this long puts its part into the archive's inbox, so
 * that no bill depends on messages.
 */
#define INBOX_AFTER_S 600.0
/* For a gatherer that cannot leave. The gap doubles while only nodes are
 * missing.
 */
#define RETRY_GAP_S 600.0
/* srun asks for its summary only after it has given up the allocation. */
#define REQUEST_WAIT_S 5.0

enum life {
    RUNNING,
    ANNOUNCING,
    WAITING,
    GATHERING,
    LINGERING,
    LEAVING,
    GONE,
};

struct lifecycle {
    const struct context *context;
    enum life state;
    double timer_time_s; /* of WAITING, LINGERING and LEAVING */

    struct responder *responder;
    struct gatherer *gatherer;
    struct backup backup;
    struct liveness liveness;
    struct hang hang;

    struct send announcement;
    double announce_gap_s;
    double linger_gap_s;
    struct delivery own_inbox_copy;
    /* Those that have announced their end since the last gathering began. */
    struct node_set announcers;

    bool has_gathered;
    bool expects_request;
    bool keeps_spool; /* for a later try */
    int client_fd;
    double client_until_time_s;
};

struct lifecycle *lifecycle_create(const struct context *context)
{
    struct lifecycle *lifecycle = calloc(1, sizeof(*lifecycle));

    if (!lifecycle)
        return NULL;
    lifecycle->context = context;
    lifecycle->client_fd = -1;
    lifecycle->responder = responder_create(context);
    lifecycle->gatherer = gatherer_create(context);
    if (!lifecycle->responder || !lifecycle->gatherer) {
        lifecycle_destroy(lifecycle);
        return NULL;
    }
    return lifecycle;
}

static void dismiss_client(struct lifecycle *lifecycle)
{
    if (lifecycle->client_fd >= 0)
        close(lifecycle->client_fd);
    lifecycle->client_fd = -1;
}

void lifecycle_destroy(struct lifecycle *lifecycle)
{
    if (!lifecycle)
        return;
    responder_destroy(lifecycle->responder);
    gatherer_destroy(lifecycle->gatherer);
    backup_release(&lifecycle->backup);
    liveness_release(&lifecycle->liveness);
    hang_release(&lifecycle->hang);
    send_release(&lifecycle->announcement);
    delivery_release(&lifecycle->own_inbox_copy);
    node_set_release(&lifecycle->announcers);
    dismiss_client(lifecycle);
    free(lifecycle);
}

/* ---- Entering each state */

static bool has_final_part(const struct lifecycle *lifecycle,
                           const struct node_id *node)
{
    const struct stored_part *part =
        part_store_find(lifecycle->context->store, node);

    return part && part->info.is_final;
}

/* The nodes before this one have just been found to have no collector. If one
 * comes back, it takes over.
 */
static void enter_gathering(struct lifecycle *lifecycle)
{
    struct node_set *announcers = &lifecycle->announcers;
    struct node_set all = {0}, later = {0}, wanted = {0};
    size_t own = job_list_nodes(lifecycle->context->job, &all);

    node_set_add_range(&later, &all, own, node_set_count(&all));
    /* A node that left when the job was made smaller is in no list. */
    for (size_t i = 0; i < node_set_count(announcers); i++)
        if (node_set_find(&later, node_set_at(announcers, i)) < 0)
            node_set_add(&later, node_set_at(announcers, i));
    for (size_t i = 0; i < node_set_count(&later); i++)
        if (!has_final_part(lifecycle, node_set_at(&later, i)))
            node_set_add(&wanted, node_set_at(&later, i));
    gatherer_begin_final(lifecycle->gatherer, &wanted);
    node_set_release(&all);
    node_set_release(&later);
    node_set_release(announcers);
    lifecycle->has_gathered = true;
    lifecycle->client_until_time_s = INFINITY;
    lifecycle->state = GATHERING;
}

static void enter_waiting(struct lifecycle *lifecycle)
{
    double time_s = clock_now_s();

    gatherer_cancel_final(lifecycle->gatherer);
    lifecycle->has_gathered = false;
    lifecycle->announce_gap_s =
        fmin(fmax(2 * lifecycle->announce_gap_s, ANNOUNCE_GAP_MIN_S),
             ANNOUNCE_GAP_MAX_S);
    lifecycle->timer_time_s = time_s + lifecycle->announce_gap_s;
    lifecycle->client_until_time_s =
        fmin(lifecycle->client_until_time_s, time_s + EPILOG_WAIT_S);
    lifecycle->state = WAITING;
}

static void enter_announcing(struct lifecycle *lifecycle)
{
    if (responder_owes_final_part(lifecycle->responder))
        enter_waiting(lifecycle);
    else if (election_start(&lifecycle->announcement, lifecycle->context,
                            MESSAGE_ENDED))
        lifecycle->state = ANNOUNCING;
    else
        enter_gathering(lifecycle);
}

static void enter_leaving(struct lifecycle *lifecycle, bool keeps_spool)
{
    gatherer_cancel_final(lifecycle->gatherer);
    lifecycle->keeps_spool = keeps_spool;
    lifecycle->timer_time_s = clock_now_s() + REQUEST_WAIT_S;
    lifecycle->state = LEAVING;
}

/* ---- The events */

void lifecycle_expect_request(struct lifecycle *lifecycle)
{
    lifecycle->expects_request = true;
}

void lifecycle_end_batch(struct lifecycle *lifecycle, int output_fd,
                         int client_fd)
{
    gatherer_take_batch_end(lifecycle->gatherer, output_fd, client_fd);
}

void lifecycle_end_job(struct lifecycle *lifecycle, int client_fd)
{
    const struct context *context = lifecycle->context;

    if (lifecycle->state != RUNNING)
        return;
    lifecycle->client_fd = fcntl(client_fd, F_DUPFD_CLOEXEC, 0);
    lifecycle->client_until_time_s = INFINITY;
    backup_release(&lifecycle->backup);
    liveness_release(&lifecycle->liveness);
    measurement_finish(context->measurement);
    job_note_end(context->job);
    spool_save_job(context->spool, context->job);
    spool_set_aside(context->spool);
    enter_announcing(lifecycle);
}

static void take_question(struct lifecycle *lifecycle,
                          const struct message *message)
{
    responder_take_question(lifecycle->responder, message);
    if (message->terms.moment != COLLECT_AFTER_JOB)
        return;
    if (lifecycle->state == RUNNING)
        liveness_note_end_elsewhere(&lifecycle->liveness);
    else if (lifecycle->state != LEAVING || lifecycle->keeps_spool)
        enter_waiting(lifecycle);
}

static void take_announcement(struct lifecycle *lifecycle,
                              const struct node_id *node)
{
    const struct node_id own = job_own_node(lifecycle->context->job);

    if (!node_id_equal(node, &own)
        && node_set_find(&lifecycle->announcers, node) < 0)
        node_set_add(&lifecycle->announcers, node);
}

static void take_release(struct lifecycle *lifecycle,
                         const struct message *message)
{
    /* A release is only ever for a final part, so this one is a replay. */
    if (lifecycle->state == RUNNING)
        return;
    enter_leaving(lifecycle, false);
    lifecycle->has_gathered = false;
    gatherer_take_final_summary(lifecycle->gatherer, message->text);
}

static int dispatch(struct lifecycle *lifecycle, const struct message *message,
                    struct byte_span rest, struct jm_error *error)
{
    switch (message->type) {
    case MESSAGE_ASK_SUMMARY:
        lifecycle->expects_request = false;
        gatherer_take_request(lifecycle->gatherer, message);
        break;
    case MESSAGE_ASK_PARTS:
        gatherer_take_request(lifecycle->gatherer, message);
        break;
    case MESSAGE_COLLECT:
        take_question(lifecycle, message);
        break;
    case MESSAGE_PARTS:
        if (intake_parts(lifecycle->context, message, rest, error) < 0)
            return -1;
        gatherer_take_answer(lifecycle->gatherer, message);
        responder_take_answer(lifecycle->responder, message);
        break;
    case MESSAGE_ENDED:
        take_announcement(lifecycle, &message->sender);
        break;
    case MESSAGE_STALLED:
    case MESSAGE_END_WORLD:
        hang_take_message(&lifecycle->hang, lifecycle->context, message);
        break;
    case MESSAGE_PING:
        /* That node has missed its epilog, and a round will tell it so. */
        if (lifecycle->state == LINGERING)
            take_announcement(lifecycle, &message->sender);
        break;
    case MESSAGE_RELEASE:
        take_release(lifecycle, message);
        break;
    default:
        break;
    }
    return 0;
}

void lifecycle_take_message(struct lifecycle *lifecycle,
                            struct byte_span content, bool is_trusted)
{
    static struct message message;
    struct jm_error error;

    if (intake_read(lifecycle->context->job, is_trusted, &content, &message,
                    &error)
            < 0
        || dispatch(lifecycle, &message, content, &error) < 0)
        log_line(LOG_WARNING, "refused a message from %s: %s",
                 is_trusted ? "root" : "the job's user", error.text);
}

/* ---- The work of each state */

static void run(struct lifecycle *lifecycle)
{
    const struct context *context = lifecycle->context;

    measurement_advance(context->measurement);
    hang_advance(&lifecycle->hang, context);
    if (context->job->without_slurm)
        return;
    backup_advance(&lifecycle->backup, context);
    if (liveness_advance(&lifecycle->liveness, context)) {
        log_line(LOG_WARNING, "it has ended, but this node ran no epilog");
        lifecycle_end_job(lifecycle, -1);
    }
}

static void announce(struct lifecycle *lifecycle)
{
    enum election_result result =
        election_poll(&lifecycle->announcement, lifecycle->context);

    if (result == ELECTION_WON)
        enter_gathering(lifecycle);
    else if (result != ELECTION_RUNNING)
        enter_waiting(lifecycle);
}

/* Returns whether the data has waited too long, and is given up. */
static bool expire(struct lifecycle *lifecycle, int priority, const char *loss)
{
    if (!loop_is_due(lifecycle->context->job->end_time_s + LIFECYCLE_KEEP_S))
        return false;
    log_line(priority, "after 30 days, %s", loss);
    enter_leaving(lifecycle, false);
    return true;
}

static void wait_for_release(struct lifecycle *lifecycle)
{
    const struct context *context = lifecycle->context;
    const struct delivery_order own_part = {
        .recipient = TO_ARCHIVE,
        .parts = {.with_own = true, .terms.step = JM_NONE}};

    if (expire(lifecycle, LOG_ERR,
               "no node has taken this node's data, "
               "which is now dropped")
        || !loop_is_due(lifecycle->timer_time_s))
        return;
    log_line(LOG_INFO, "this node's data is not in a report yet; trying again");
    if (*context->config->archive
        && clock_now_s() > context->job->end_time_s + INBOX_AFTER_S
        && (lifecycle->own_inbox_copy.state == DELIVERY_IDLE
            || lifecycle->own_inbox_copy.state == DELIVERY_FAILED))
        delivery_start(&lifecycle->own_inbox_copy, context, &own_part);
    enter_announcing(lifecycle);
}

static bool has_new_announcer(const struct lifecycle *lifecycle)
{
    for (size_t i = 0; i < node_set_count(&lifecycle->announcers); i++)
        if (!has_final_part(lifecycle, node_set_at(&lifecycle->announcers, i)))
            return true;
    return false;
}

static void tell_client(struct lifecycle *lifecycle,
                        const struct gathering_result *result)
{
    int fd = lifecycle->client_fd;

    if (*result->warnings)
        reply_text(fd, result->warnings);
    if (*result->site_warning.text)
        reply_warning(fd, "%s", result->site_warning.text);
    if (lifecycle->context->job->without_slurm && *result->summary)
        reply_text(fd, result->summary);
}

static bool is_delivered(const struct job *job)
{
    return job->delivered[JOB_FOR_USER] && job->delivered[JOB_FOR_SITE];
}

static void gather(struct lifecycle *lifecycle)
{
    const struct gathering_result *result =
        gatherer_final_result(lifecycle->gatherer);
    const struct job *job = lifecycle->context->job;

    if (!result)
        return;
    if (result->has_late_parts || has_new_announcer(lifecycle)) {
        enter_gathering(lifecycle);
        return;
    }
    tell_client(lifecycle, result);
    node_set_release(&lifecycle->announcers);
    if (result->has_all_nodes && result->has_released) {
        enter_leaving(lifecycle, !is_delivered(job));
        return;
    }
    if (!result->has_all_nodes)
        log_line(LOG_WARNING, "its report lacks the end of some node; this one "
                              "waits for that node's data");
    dismiss_client(lifecycle);
    lifecycle->linger_gap_s =
        fmax(is_delivered(job) ? 2 * lifecycle->linger_gap_s : 0, RETRY_GAP_S);
    lifecycle->timer_time_s = clock_now_s() + lifecycle->linger_gap_s;
    lifecycle->state = LINGERING;
}

static void linger(struct lifecycle *lifecycle)
{
    if (is_delivered(lifecycle->context->job)
            ? expire(lifecycle, LOG_WARNING, "its missing nodes are given up")
            : expire(lifecycle, LOG_ERR, "its undelivered data is dropped"))
        return;
    if (node_set_count(&lifecycle->announcers) > 0) {
        log_line(LOG_INFO, "gathering its parts again");
        enter_gathering(lifecycle);
    } else if (loop_is_due(lifecycle->timer_time_s)) {
        /* A missing node may be there, and take itself for the gatherer. */
        log_line(LOG_INFO, "looking for its other nodes again");
        enter_announcing(lifecycle);
    }
}

static void leave(struct lifecycle *lifecycle)
{
    const struct context *context = lifecycle->context;

    if (lifecycle->has_gathered && has_new_announcer(lifecycle)) {
        enter_gathering(lifecycle);
        return;
    }
    if (lifecycle->has_gathered && lifecycle->expects_request
        && !loop_is_due(lifecycle->timer_time_s)) {
        dismiss_client(lifecycle);
        return;
    }
    if (gatherer_is_busy(lifecycle->gatherer))
        return;
    if (!lifecycle->keeps_spool)
        spool_remove(context->spool);
    /* `joulemark run` made this spool for the one job. */
    if (context->job->without_slurm)
        rmdir(context->spool->base);
    lifecycle->state = GONE;
}

bool lifecycle_advance(struct lifecycle *lifecycle)
{
    static void (*const handlers[])(struct lifecycle *) = {
        [RUNNING] = run,
        [ANNOUNCING] = announce,
        [WAITING] = wait_for_release,
        [GATHERING] = gather,
        [LINGERING] = linger,
        [LEAVING] = leave,
    };
    enum life before = lifecycle->state;

    measurement_advance_names(lifecycle->context->measurement);
    responder_advance(lifecycle->responder);
    gatherer_advance(lifecycle->gatherer);
    delivery_advance(&lifecycle->own_inbox_copy);
    handlers[lifecycle->state](lifecycle);
    /* The new state has work that no event announces. */
    if (lifecycle->state != before)
        loop_wake_by(0);
    if (lifecycle->client_fd >= 0
        && loop_is_due(lifecycle->client_until_time_s))
        dismiss_client(lifecycle);
    return lifecycle->state != GONE;
}

bool lifecycle_is_congested(const struct lifecycle *lifecycle)
{
    return part_store_is_full(lifecycle->context->store)
           && (gatherer_is_busy(lifecycle->gatherer)
               || !responder_is_idle(lifecycle->responder));
}
