/* The collector's side of jm/control.h. */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "spank/collector/collector.h"
#include "spank/collector/job_state.h"
#include "spank/collector/level.h"
#include "spank/collector/reply.h"

/* Long enough for a task to have started and been bound. */
#define FIRST_SAMPLE_DELAY_S 0.05
/* How soon the epilog follows a job's last step. */
#define SETTLE_S 2.0
/* More could fill the socket ahead of the answer. The report has them all. */
#define WARNINGS_AT_ONCE_MAX 8
/* So many of a failed step's nodes ask Slurm why, and spare it the rest. */
#define ASKING_NODES_MAX 8
/* Past the spool's limit a step keeps this much: enough for its own row. */
#define STEP_BYTES_MIN 512

/* All nodes would say the same, so one speaks for them. */
static void tell_warnings(const struct client *client, struct notes *notes)
{
    const struct jm_note *note;

    for (int count = 0; (note = notes_next_warning(notes)); count++)
        if (client->open.step.node_index == 0 && count < WARNINGS_AT_ONCE_MAX)
            reply_warning(client->source.fd, "%s; %s", note->cause,
                          note->remedy);
}

static void choose_interval(struct client *client)
{
    struct collector *collector = client->collector;
    double interval_s = client->open.options.interval_s;
    double min_interval_s = collector->config.min_interval_s;

    if (interval_s <= 0)
        return;
    collector->interval_chosen = true;
    sampler_set_interval(collector->sampler, interval_s);
    if (client->step && interval_s < min_interval_s)
        notes_warn(&client->step->notes, JM_TOPIC_COLLECTOR,
                   "the site's min_interval is used instead",
                   "an interval of %g s is below the site's minimum of %g s",
                   interval_s, min_interval_s);
}

static void begin_step(struct client *client)
{
    struct collector *collector = client->collector;
    struct jm_options options = client->open.options;
    char socket_path[PATH_MAX];

    /* The job is being measured, whatever this step says. */
    options.level = level_in_force(options.level, &collector->config);
    if (options.level == JM_LEVEL_OFF)
        options.level = JM_LEVEL_ENERGY;
    client->step = step_create(&client->open.step, &options, &collector->site,
                               sampler_used_cpus(collector->sampler));
    if (!client->step) {
        client_destroy(client);
        return;
    }
    client->step->ended_tasks.limit = collector->config.spool_limit_bytes;
    choose_interval(client);
    if (options.level == JM_LEVEL_ON && !collector->spool.open_to_users
        && collector->job.facts.uid != geteuid())
        notes_warn(&client->step->notes, JM_TOPIC_MPI,
                   "ask the administrator to let users enter it",
                   "MPI calls are not seen: ranks cannot reach the spool %s",
                   collector->spool.base);
    if (!client->open.step.resumed)
        tell_warnings(client, &client->step->notes);
    snprintf(socket_path, sizeof(socket_path), "%s/%s/" SPOOL_RANK_SOCKET,
             collector->spool.base, collector->spool.name);
    reply_ready(client->source.fd, options.level, socket_path,
                collector->job.facts.work_dir);
    publisher_note_change(&collector->publisher);
    collector_checkpoint(collector);
}

static bool has_steps(const struct collector *collector)
{
    const struct client *client = LIST_FIRST(&collector->clients);

    while (client && !client->step)
        client = LIST_NEXT(client, link);
    return client != NULL;
}

static void log_step(struct client *client, int32_t wait_status)
{
    struct collector *collector = client->collector;
    struct records *pending = &collector->journal.pending;
    size_t used = (size_t)collector->journal.log_bytes + pending->size;
    size_t limit = collector->config.spool_limit_bytes;
    struct records step = {
        .limit = used + STEP_BYTES_MIN < limit ? limit - used : STEP_BYTES_MIN};

    step_end(client->step, wait_status);
    step_add_records(client->step, &step);
    records_add_bytes(pending, step.data, step.size);
    if (step.failed || client->step->ended_tasks.failed)
        notes_add(sampler_notes(collector->sampler), JM_TOPIC_COLLECTOR,
                  "run fewer steps in a job, or ask for a larger spool_limit",
                  "the job filled its share of the spool, so later tasks are "
                  "left out; its energy is whole");
    records_release(&step);
    step_destroy(client->step);
    client->step = NULL;
    collector->job.had_trouble |= wait_status != 0;
    publisher_note_change(&collector->publisher);
}

/* Whoever waits for the end of the job sees it only when this process exits,
 * with the spool gone.
 */
static void mark_job_ended(struct collector *collector, int reply_fd)
{
    fcntl(reply_fd, F_DUPFD_CLOEXEC, 0);
    if (collector->job.end_time_s == 0)
        collector->job.end_time_s = clock_now_s();
    if (collector->sampler)
        attribution_leave(sampler_attribution(collector->sampler));
    spool_save_job(&collector->spool, &collector->job);
    spool_set_aside(&collector->spool);
}

static void describe_trouble(const struct client *client,
                             struct jm_error *trouble)
{
    const struct collector *collector = client->collector;

    if (client->open.step.resumed)
        jm_fail(trouble,
                "the collector on %s was killed, so the report has that node "
                "only up to its last checkpoint; the job was not affected",
                collector->job.facts.node);
    else if (collector->spool_errno)
        jm_fail(trouble,
                "cannot write in the spool %s on %s: %s; the data was held in "
                "memory; ask the administrator to make room there",
                collector->spool.base, collector->job.facts.node,
                strerror(collector->spool_errno));
}

static void publish_step(const struct client *client)
{
    struct collector *collector = client->collector;
    const struct jm_step_start *step = &client->open.step;
    struct publication publication = {
        .kind = step->ending == JM_ENDING_REPORT ? PUBLISH_STEP_REPORT
                                                 : PUBLISH_STEP,
        .step = *step,
        .with_summary = client->open.options.level != JM_LEVEL_OFF,
    };

    if (step->ending == JM_ENDING_OWN_REPORT) {
        if (collector->job.wants_report)
            publisher_add(&collector->publisher, &publication, -1);
        publication.kind = PUBLISH_OWN_REPORT;
        memcpy(publication.output, client->open.options.output,
               sizeof(publication.output));
    }
    if (collector->job.without_slurm) {
        publication.kind = PUBLISH_COMMAND;
        collector->job.delivered[JOB_FOR_SITE] = true;
        mark_job_ended(collector, client->source.fd);
    }
    describe_trouble(client, &publication.trouble);
    publisher_add(&collector->publisher, &publication, client->source.fd);
}

static void end_step(struct client *client, int32_t wait_status)
{
    struct collector *collector = client->collector;
    double time_s;
    bool sampled;

    log_step(client, wait_status);
    time_s = clock_now_s();
    sampled = sampler_sample_on_demand(collector->sampler, time_s);
    if (wait_status != 0 && client->open.step.ending != JM_ENDING_NONE
        && client->open.step.node_index < ASKING_NODES_MAX)
        job_state_ask(&collector->job, JOB_STATE_AT_STEP_END);
    spool_save_job(&collector->spool, &collector->job);
    collector_checkpoint(collector);
    collector->settled_until_time_s = 0;
    /* If the job ends here, its report stays the one that the user was shown.
     */
    if (sampled && !has_steps(collector)) {
        collector->settled_until_time_s = time_s + SETTLE_S;
        sampler_pause(collector->sampler, time_s + SETTLE_S);
        collector->publish_time_s =
            fmax(collector->publish_time_s, time_s + SETTLE_S);
    }
    publish_step(client);
}

/* A job that went well, and is not billed, costs the controller nothing. */
static void ask_for_verdict(struct collector *collector)
{
    struct job *job = &collector->job;
    bool unseen_end = !collector->sampler && !collector->publisher.up_to_date;

    job->had_trouble |= unseen_end;
    if (job->leads && (job->had_trouble || *collector->config.archive)
        && job_state_ask(job, JOB_STATE_AT_JOB_END))
        publisher_note_change(&collector->publisher);
}

void client_end_job(struct collector *collector, int reply_fd)
{
    const struct publication end = {.kind = PUBLISH_JOB_END};
    double time_s = clock_now_s();

    for (struct client *client = LIST_FIRST(&collector->clients), *next; client;
         client = next) {
        next = LIST_NEXT(client, link);
        if (client->step) {
            log_step(client, JM_NONE);
            client_destroy(client);
        }
    }
    if (collector->job.end_time_s == 0) {
        if (collector->sampler && time_s >= collector->settled_until_time_s) {
            sampler_sample(collector->sampler, time_s);
            publisher_note_change(&collector->publisher);
        }
        collector_complete_output(collector);
        ask_for_verdict(collector);
        collector_checkpoint(collector);
    }
    mark_job_ended(collector, reply_fd);
    publisher_add(&collector->publisher, &end, reply_fd);
    publisher_add(&collector->archiver, &end, reply_fd);
}

static void close_client(struct client *client, int32_t wait_status)
{
    reply_accepted(client->source.fd);
    if (client->step)
        end_step(client, wait_status);
    else
        client_end_job(client->collector, client->source.fd);
    client_destroy(client);
}

static void begin_task(struct client *client, const struct jm_request *request)
{
    struct collector *collector = client->collector;

    attribution_begin_task(sampler_attribution(collector->sampler),
                           request->pid);
    step_begin_task(client->step, request->task_id, request->pid);
    tell_warnings(client, &client->step->notes);
    reply_accepted(client->source.fd);
    collector->checkpoint_time_s = clock_now_s() + FIRST_SAMPLE_DELAY_S;
}

static void end_task(struct client *client, const struct jm_request *request)
{
    attribution_end_task(sampler_attribution(client->collector->sampler),
                         request->pid);
    step_end_task(client->step, request);
}

static void on_request(void *context)
{
    struct client *client = context;
    struct jm_request request;

    if (recv(client->source.fd, &request, sizeof(request), MSG_DONTWAIT)
        != sizeof(request))
        close_client(client, JM_NONE);
    else if (request.type == JM_REQUEST_CLOSE || !client->step)
        close_client(client, request.wait_status);
    else if (request.type == JM_REQUEST_TASK_BEGIN)
        begin_task(client, &request);
    else if (request.type == JM_REQUEST_TASK_END)
        end_task(client, &request);
}

static bool is_welcome(const struct client *client)
{
    const struct collector *collector = client->collector;

    return client->open.job.uid == collector->job.facts.uid
           && (client->open.role == JM_ROLE_EPILOG
               || (collector->sampler && collector->job.end_time_s == 0));
}

static bool is_only_node(const struct jm_job *job)
{
    return job->node_count == 1 && job->first_component_id == JM_UNKNOWN;
}

static void serve_open(struct client *client)
{
    struct collector *collector = client->collector;
    bool first_step = !collector->job.has_step;

    job_learn(&collector->job, &client->open);
    if (!*collector->job.facts.work_dir)
        job_state_ask_for_facts(&collector->job);
    spool_save_job(&collector->spool, &collector->job);
    if (client->open.role == JM_ROLE_EPILOG) {
        reply_ready(client->source.fd, JM_LEVEL_ENERGY, "", "");
    } else if (client->open.role == JM_ROLE_PROLOG) {
        collector->until_epilog = true;
        choose_interval(client);
        reply_ready(client->source.fd, JM_LEVEL_ENERGY, "", "");
        client_destroy(client);
    } else {
        if (!client->open.step.job_has_flag && first_step
            && collector->config.default_level == JM_LEVEL_OFF)
            collector->until_epilog = false;
        collector->publisher.groups = client->open.groups;
        /* The other nodes must know of this one before any of them ends. */
        if (first_step && !is_only_node(&collector->job.facts)) {
            collector->publish_time_s = 0;
            publisher_add(&collector->archiver,
                          &(struct publication){.kind = PUBLISH_PROGRESS}, -1);
        }
        begin_step(client);
    }
}

void client_accept(struct collector *collector, int fd)
{
    struct client *client = calloc(1, sizeof(*client));

    if (!client) {
        close(fd);
        return;
    }
    client->collector = collector;
    client->source = (struct loop_source){fd, on_request, client};
    LIST_INSERT_HEAD(&collector->clients, client, link);
    if (recv(fd, &client->open, sizeof(client->open), MSG_DONTWAIT)
            == sizeof(client->open)
        && is_welcome(client) && loop_add(&client->source) == 0)
        serve_open(client);
    else
        client_destroy(client);
}

void client_destroy(struct client *client)
{
    LIST_REMOVE(client, link);
    loop_remove(&client->source);
    close(client->source.fd);
    step_destroy(client->step);
    free(client);
}
