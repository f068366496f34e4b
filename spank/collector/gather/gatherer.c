#include "spank/collector/gather/gatherer.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "spank/collector/gather/listener.h"
#include "spank/system/log.h"
#include "spank/system/loop.h"

/* The job's user can send any number of requests. */
#define REQUESTS_MAX 64
/* After this the node is another job's, and the user may start nothing here. */
#define REQUESTS_AFTER_END_S 60.0
/* Slurm's limit for a heterogeneous job, whose ids follow each other. */
#define COMPONENTS_MAX 128

/* A request, from its arrival until its listener has been told. */
struct request_entry {
    TAILQ_ENTRY(request_entry) link;
    struct gathering_request request;
    /* The user's list, which is short as text. It may be NULL. */
    char *node_list;
    struct listener *listener; /* may be NULL */
    enum {
        ENTRY_QUEUED,
        ENTRY_GATHERING,
        ENTRY_AWAITS_FINAL, /* its listener gets the final report's summary */
        ENTRY_TELLING,
    } state;
};

struct gatherer {
    const struct context *context;
    TAILQ_HEAD(, request_entry) entries;
    size_t entry_count;
    struct request_entry *current;
    struct gathering *gathering; /* that of `current` */
    struct gathering_history history;
    int summary_count;

    struct gathering_result final; /* has_text comes first */
    bool final_is_over;
};

struct gatherer *gatherer_create(const struct context *context)
{
    struct gatherer *gatherer = calloc(1, sizeof(*gatherer));

    if (!gatherer)
        return NULL;
    gatherer->context = context;
    TAILQ_INIT(&gatherer->entries);
    return gatherer;
}

static void end_gathering(struct gatherer *gatherer)
{
    gathering_destroy(gatherer->gathering);
    if (gatherer->current)
        node_set_release(&gatherer->current->request.nodes);
    gatherer->gathering = NULL;
    gatherer->current = NULL;
}

static void remove_entry(struct gatherer *gatherer, struct request_entry *entry)
{
    if (entry == gatherer->current)
        end_gathering(gatherer);
    TAILQ_REMOVE(&gatherer->entries, entry, link);
    gatherer->entry_count--;
    node_set_release(&entry->request.nodes);
    free(entry->node_list);
    listener_destroy(entry->listener);
    free(entry);
}

void gatherer_destroy(struct gatherer *gatherer)
{
    if (!gatherer)
        return;
    for (struct request_entry *entry = TAILQ_FIRST(&gatherer->entries), *next;
         entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        remove_entry(gatherer, entry);
    }
    free(gatherer);
}

static struct request_entry *add_entry(struct gatherer *gatherer,
                                       enum purpose purpose, int32_t step)
{
    struct request_entry *entry = calloc(1, sizeof(*entry));

    if (!entry)
        return NULL;
    entry->request.purpose = purpose;
    entry->request.step = step;
    TAILQ_INSERT_TAIL(&gatherer->entries, entry, link);
    gatherer->entry_count++;
    return entry;
}

static void tell(struct request_entry *entry, const char *warnings,
                 const char *summary)
{
    entry->state = ENTRY_TELLING;
    if (entry->listener)
        listener_tell(entry->listener, warnings, summary);
}

static void refuse_summary(const struct gatherer *gatherer,
                           struct request_entry *entry)
{
    uint32_t id = job_report_id(gatherer->context->job);
    char line[128];

    snprintf(line, sizeof(line),
             "Joulemark  job %u has had %d summaries; for the next, run: "
             "joulemark show %u\n",
             id, GATHERER_SUMMARIES_MAX, id);
    tell(entry, "", line);
}

static bool is_past_requests(const struct job *job)
{
    return job->end_time_s > 0
           && clock_now_s() > job->end_time_s + REQUESTS_AFTER_END_S;
}

void gatherer_take_request(struct gatherer *gatherer,
                           const struct message *message)
{
    const struct job *job = gatherer->context->job;
    enum purpose purpose = *message->output ? FOR_STEP_REPORT : FOR_STEP_END;
    struct request_entry *entry = NULL;

    if (is_past_requests(job))
        return;
    if (message->type == MESSAGE_ASK_PARTS)
        purpose = FOR_COMMAND;
    if (gatherer->entry_count < REQUESTS_MAX)
        entry =
            add_entry(gatherer, purpose,
                      purpose == FOR_COMMAND ? JM_NONE : message->terms.step);
    if (!entry) {
        log_line(LOG_WARNING, "refused a request: %d are waiting",
                 REQUESTS_MAX);
        return;
    }
    entry->node_list = strdup(message->nodes);
    entry->request.callback = message->callback;
    if (purpose == FOR_STEP_REPORT) {
        memcpy(entry->request.output, message->output, PATH_MAX);
        memcpy(entry->request.directory, message->directory, PATH_MAX);
    }
    if (purpose != FOR_COMMAND)
        entry->listener = listener_at_callback(job, &message->callback,
                                               message->with_summary);
    if (purpose == FOR_STEP_END && job->end_time_s == 0
        && ++gatherer->summary_count > GATHERER_SUMMARIES_MAX)
        refuse_summary(gatherer, entry);
}

void gatherer_take_batch_end(struct gatherer *gatherer, int output_fd,
                             int client_fd)
{
    const struct job *job = gatherer->context->job;
    struct request_entry *entry =
        add_entry(gatherer, FOR_BATCH_END, JM_STEP_BATCH);

    if (entry)
        entry->listener = listener_at_file(job, output_fd, client_fd);
}

void gatherer_take_answer(struct gatherer *gatherer,
                          const struct message *message)
{
    if (gatherer->gathering)
        gathering_take_answer(gatherer->gathering, message);
}

void gatherer_begin_final(struct gatherer *gatherer, struct node_set *nodes)
{
    struct request_entry *entry = add_entry(gatherer, FOR_JOB_END, JM_NONE);

    /* Without memory, the result says that nothing was delivered. */
    gatherer->final = (struct gathering_result){0};
    gatherer->final_is_over = !entry;
    if (entry)
        entry->request.nodes = *nodes;
    else
        node_set_release(nodes);
    *nodes = (struct node_set){0};
    loop_wake_by(0);
}

void gatherer_cancel_final(struct gatherer *gatherer)
{
    for (struct request_entry *entry = TAILQ_FIRST(&gatherer->entries), *next;
         entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        if (entry->request.purpose == FOR_JOB_END)
            remove_entry(gatherer, entry);
    }
}

const struct gathering_result *
gatherer_final_result(const struct gatherer *gatherer)
{
    return gatherer->final_is_over ? &gatherer->final : NULL;
}

void gatherer_take_final_summary(struct gatherer *gatherer, const char *summary)
{
    gatherer->final = (struct gathering_result){.has_text = true};
    snprintf(gatherer->final.summary, sizeof(gatherer->final.summary), "%s",
             summary);
}

static void await_final(struct request_entry *entry)
{
    entry->state = ENTRY_AWAITS_FINAL;
    if (entry->listener)
        listener_dismiss_hook(entry->listener);
}

/* A node that has run no step may not know the job's other nodes yet, so the
 * user's list counts if there is one.
 */
static void list_nodes(const struct job *job, struct request_entry *entry)
{
    struct node_set *nodes = &entry->request.nodes;
    bool is_usable = entry->node_list && *entry->node_list
                     && node_set_parse(nodes, entry->node_list) == 0;

    for (size_t i = 0; is_usable && i < node_set_count(nodes); i++)
        is_usable =
            node_set_at(nodes, i)->job_id - job_report_id(job) < COMPONENTS_MAX;
    if (is_usable)
        return;
    node_set_release(nodes);
    job_list_nodes(job, nodes);
}

static void start_entry(struct gatherer *gatherer, struct request_entry *entry)
{
    const struct context *context = gatherer->context;
    enum purpose purpose = entry->request.purpose;

    if ((purpose == FOR_STEP_END || purpose == FOR_BATCH_END)
        && context->job->end_time_s > 0) {
        await_final(entry);
    } else if (purpose != FOR_JOB_END && is_past_requests(context->job)) {
        tell(entry, "", "");
    } else if (!gatherer->current) {
        if (purpose != FOR_JOB_END)
            list_nodes(context->job, entry);
        gatherer->gathering =
            gathering_create(context, &entry->request, &gatherer->history);
        if (!gatherer->gathering) {
            gatherer->final_is_over |= purpose == FOR_JOB_END;
            tell(entry, "", "");
            return;
        }
        gatherer->current = entry;
        entry->state = ENTRY_GATHERING;
    }
}

static void advance_gathering(struct gatherer *gatherer,
                              struct request_entry *entry)
{
    bool is_over = gathering_advance(gatherer->gathering);
    const struct gathering_result *result =
        gathering_result(gatherer->gathering);

    if (entry->request.purpose == FOR_JOB_END) {
        gatherer->final = *result;
        gatherer->final_is_over = is_over;
    }
    if (!is_over)
        return;
    if (result->is_put_off)
        await_final(entry);
    else
        tell(entry, result->warnings, result->summary);
    end_gathering(gatherer);
}

void gatherer_advance(struct gatherer *gatherer)
{
    const struct gathering_result *final = &gatherer->final;
    struct request_entry *entry, *next;

    /* Gatherings run in the order of the list, so one pass starts the next. */
    for (entry = TAILQ_FIRST(&gatherer->entries); entry;
         entry = TAILQ_NEXT(entry, link)) {
        if (entry->state == ENTRY_QUEUED)
            start_entry(gatherer, entry);
        if (entry->state == ENTRY_GATHERING)
            advance_gathering(gatherer, entry);
    }
    for (entry = TAILQ_FIRST(&gatherer->entries); entry; entry = next) {
        next = TAILQ_NEXT(entry, link);
        if (entry->state == ENTRY_AWAITS_FINAL && final->has_text)
            tell(entry, final->warnings, final->summary);
        if (entry->state == ENTRY_TELLING
            && (!entry->listener || listener_is_done(entry->listener)))
            remove_entry(gatherer, entry);
    }
}

bool gatherer_is_busy(const struct gatherer *gatherer)
{
    for (const struct request_entry *entry = TAILQ_FIRST(&gatherer->entries);
         entry; entry = TAILQ_NEXT(entry, link))
        if (entry->state != ENTRY_AWAITS_FINAL)
            return true;
    return false;
}
