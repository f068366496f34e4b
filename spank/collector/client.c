/* The collector's side of jm/control.h. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "spank/collector/clock.h"
#include "spank/collector/collector.h"
#include "spank/collector/level.h"
#include "spank/collector/reply.h"

/* Long enough for a task to have started and been bound. */
#define FIRST_SAMPLE_DELAY_S 0.05
/* How soon the epilog follows a job's last step. */
#define SETTLE_S 2.0

/* All nodes would say the same, so one speaks for them. */
static void tell_warnings(const struct client *client, struct notes *notes)
{
    const struct jm_note *note;

    while ((note = notes_next_warning(notes)))
        if (client->open.step.node_index == 0)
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
    watch_set_interval(collector->watch, interval_s);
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
    client->step =
        step_create(&client->open.step, &options, &collector->machine,
                    &collector->watch->used_cpus);
    if (!client->step) {
        client_destroy(client);
        return;
    }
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
    step_end(client->step, wait_status);
    step_add_records(client->step, &client->collector->journal.pending);
    step_destroy(client->step);
    client->step = NULL;
    publisher_note_change(&client->collector->publisher);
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
        collector->job_ended = true;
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
    sampled = watch_sample_on_demand(collector->watch, time_s);
    collector_checkpoint(collector);
    collector->settled_until_time_s = 0;
    /* If the job ends here, its report stays the one that the user was shown.
     */
    if (sampled && !has_steps(collector)) {
        collector->settled_until_time_s = time_s + SETTLE_S;
        watch_pause(collector->watch, time_s + SETTLE_S);
        collector->publish_time_s =
            fmax(collector->publish_time_s, time_s + SETTLE_S);
    }
    publish_step(client);
}

static void end_job(struct client *epilog)
{
    struct collector *collector = epilog->collector;
    double time_s = clock_now_s();

    for (struct client *client = LIST_FIRST(&collector->clients), *next; client;
         client = next) {
        next = LIST_NEXT(client, link);
        if (client->step) {
            log_step(client, JM_NONE);
            client_destroy(client);
        }
    }
    if (collector->watch && !collector->job_ended
        && time_s >= collector->settled_until_time_s) {
        watch_sample(collector->watch, time_s);
        publisher_note_change(&collector->publisher);
    }
    collector->job_ended = true;
    collector_checkpoint(collector);
    publisher_add(&collector->publisher,
                  &(struct publication){.kind = PUBLISH_JOB_END},
                  epilog->source.fd);
}

static void close_client(struct client *client, int32_t wait_status)
{
    reply_accepted(client->source.fd);
    if (client->step)
        end_step(client, wait_status);
    else
        end_job(client);
    client_destroy(client);
}

static void begin_task(struct client *client, const struct jm_request *request)
{
    struct collector *collector = client->collector;

    step_begin_task(client->step, request->task_id, request->pid);
    tell_warnings(client, &client->step->notes);
    reply_accepted(client->source.fd);
    collector->checkpoint_time_s = clock_now_s() + FIRST_SAMPLE_DELAY_S;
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
        step_end_task(client->step, &request);
}

static bool is_welcome(const struct client *client)
{
    const struct collector *collector = client->collector;

    return client->open.job.uid == collector->job.facts.uid
           && (client->open.role == JM_ROLE_EPILOG
               || (collector->watch && !collector->job_ended));
}

static void serve_open(struct client *client)
{
    struct collector *collector = client->collector;
    bool first_step = !collector->job.has_step;

    job_learn(&collector->job, &client->open);
    spool_save_job(&collector->spool, &collector->job);
    if (client->open.role == JM_ROLE_EPILOG) {
        reply_ready(client->source.fd, JM_LEVEL_ENERGY, "", "");
    } else if (client->open.role == JM_ROLE_PROLOG) {
        collector->until_epilog = true;
        choose_interval(client);
        reply_ready(client->source.fd, JM_LEVEL_ENERGY, "", "");
        client_destroy(client);
    } else {
        /* The other nodes must know of this one before any of them ends. */
        if (first_step && collector->job.facts.node_count != 1)
            collector->publish_time_s = 0;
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
