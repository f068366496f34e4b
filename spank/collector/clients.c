#include "spank/collector/clients.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/pidfd.h"
#include "common/sockets.h"
#include "spank/collector/level.h"
#include "spank/protocol/reply.h"
#include "spank/system/log.h"

/* More could fill the socket ahead of the answer. The report has them all. */
#define WARNINGS_AT_ONCE_MAX 8

/* A hook, or a launcher that is about to hand one over. */
struct client {
    LIST_ENTRY(client) link;
    struct clients *clients;
    struct loop_source source;
    struct step *step;  /* NULL for an epilog or a launcher */
    bool is_first_node; /* of its step */
    bool gives_summary;
    bool is_extern_step;
};

struct clients {
    const struct context *context;
    struct lifecycle *lifecycle;
    struct loop_source control_socket;
    LIST_HEAD(, client) list;
    /* Else only the job's steps are measured, and not the time between them. */
    bool measures_whole_job;
    bool has_had_step;
    bool ends_with_last_step; /* the extern step has ended before the others */
};

static struct client *add_client(struct clients *clients, int fd,
                                 void (*on_readable)(void *context))
{
    struct client *client = calloc(1, sizeof(*client));

    if (client) {
        client->clients = clients;
        client->source = (struct loop_source){fd, on_readable, client};
    }
    if (!client || loop_add(&client->source) < 0) {
        free(client);
        close(fd);
        return NULL;
    }
    LIST_INSERT_HEAD(&clients->list, client, link);
    return client;
}

static void remove_client(struct client *client)
{
    LIST_REMOVE(client, link);
    loop_remove(&client->source);
    close(client->source.fd);
    free(client);
}

/* All nodes would say the same, so one speaks for them. */
static void tell_warnings(const struct client *client)
{
    const struct jm_note *note;

    for (int count = 0; (note = notes_next_warning(step_notes(client->step)));
         count++)
        if (client->is_first_node && count < WARNINGS_AT_ONCE_MAX)
            reply_warning(client->source.fd, "%s; %s", note->cause,
                          note->remedy);
}

/* ---- The end of a step, and of the job */

static void end_step(struct client *client, int32_t wait_status)
{
    const struct clients *clients = client->clients;
    const struct context *context = clients->context;

    measurement_end_step(context->measurement, client->step, wait_status);
    client->step = NULL;
    job_note_step_end(context->job, wait_status);
    spool_save_job(context->spool, context->job);
    if (!clients->measures_whole_job
        && measurement_step_count(context->measurement) == 0)
        measurement_stop(context->measurement);
}

static void end_job(struct clients *clients, int client_fd)
{
    for (struct client *client = LIST_FIRST(&clients->list), *next; client;
         client = next) {
        next = LIST_NEXT(client, link);
        if (client->step) {
            end_step(client, JM_NONE);
            remove_client(client);
        }
    }
    lifecycle_end_job(clients->lifecycle, client_fd);
}

/* A step's hook returns as soon as its socket is closed. It is kept open only
 * by a batch script's end, and by the end of the job.
 */
static void close_client(struct client *client, int32_t wait_status,
                         int output_fd)
{
    struct clients *clients = client->clients;
    bool ends_job = !client->step || clients->context->job->without_slurm;

    reply_accepted(client->source.fd);
    if (client->step)
        end_step(client, wait_status);
    if (client->is_extern_step || clients->ends_with_last_step) {
        clients->ends_with_last_step = true;
        ends_job = measurement_step_count(clients->context->measurement) == 0;
    }
    if (ends_job)
        end_job(clients, client->source.fd);
    else if (client->gives_summary && output_fd >= 0)
        lifecycle_end_batch(clients->lifecycle, output_fd, client->source.fd);
    remove_client(client);
}

/* ---- Tasks */

/* In a job with a PID namespace of its own, the hook's pid means another
 * process here. So a pid is used only if there is no pidfd.
 */
static void begin_task(struct client *client, const struct jm_request *request,
                       int pid_fd)
{
    pid_t pid = pid_fd >= 0 ? pidfd_pid(pid_fd) : request->pid;

    if (pid > 0)
        measurement_begin_task(client->clients->context->measurement,
                               client->step, request->task_id, pid);
    tell_warnings(client);
    reply_accepted(client->source.fd);
}

static void on_request(void *argument)
{
    struct client *client = argument;
    const struct context *context = client->clients->context;
    struct jm_request request;
    int fd;

    if (sockets_receive(client->source.fd, &request, sizeof(request), &fd)
        != sizeof(request))
        close_client(client, JM_NONE, -1);
    else if (request.type == JM_REQUEST_CLOSE || !client->step)
        close_client(client, request.wait_status, fd);
    else if (request.type == JM_REQUEST_TASK_BEGIN)
        begin_task(client, &request, fd);
    else if (request.type == JM_REQUEST_MOUNTS)
        job_learn_private_dirs(context->job, fd);
    else if (request.type == JM_REQUEST_ATTEMPT)
        job_learn_restart_count(context->job, request.restart_count);
    else if (request.type == JM_REQUEST_TASK_END)
        measurement_end_task(context->measurement, client->step, &request);
    if (fd >= 0)
        close(fd);
}

/* ---- OPEN. Each of these returns whether the client has more to say. */

static bool start_measuring(const struct client *client)
{
    struct jm_error error;

    if (measurement_start(client->clients->context->measurement, &error) == 0)
        return true;
    log_line(LOG_ERR, "%s", error.text);
    reply_warning(client->source.fd, "%s; the job runs unprofiled", error.text);
    reply_ready(client->source.fd, JM_LEVEL_OFF, "", false);
    return false;
}

static bool open_prolog(struct client *client, const struct jm_open *open)
{
    if (!start_measuring(client))
        return false;
    client->clients->measures_whole_job = true;
    measurement_choose_interval(client->clients->context->measurement,
                                open->options.interval_s);
    reply_ready(client->source.fd, JM_LEVEL_ENERGY, "", false);
    return false;
}

/* The hook's process, slurmstepd, leads to the job's cgroup. */
static bool open_extern_step(struct client *client)
{
    struct clients *clients = client->clients;
    struct ucred peer = {0};
    socklen_t size = sizeof(peer);

    getsockopt(client->source.fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    measurement_begin_extern_step(clients->context->measurement, peer.pid);
    reply_ready(client->source.fd, JM_LEVEL_ENERGY, "", false);
    return false;
}

static bool open_step(struct client *client, const struct jm_open *open)
{
    struct clients *clients = client->clients;
    const struct context *context = clients->context;
    bool gives_report =
        job_level_gives_report(open->options.level, context->config);
    struct jm_options options = open->options;
    char socket_path[PATH_MAX];

    /* The prolog was set off by this step, and had its flag. */
    if (!clients->has_had_step && !open->step.job_has_flag
        && context->config->default_level == JM_LEVEL_OFF)
        clients->measures_whole_job = false;
    clients->has_had_step = true;
    if (!start_measuring(client))
        return false;
    /* The job is being measured, whatever this step says. */
    options.level = level_in_force(options.level, context->config);
    if (options.level == JM_LEVEL_OFF)
        options.level = JM_LEVEL_ENERGY;
    client->step =
        measurement_begin_step(context->measurement, &open->step, &options);
    if (!client->step)
        return false;
    client->is_first_node = open->step.node_index == 0;
    client->gives_summary = gives_report && open->step.id == JM_STEP_BATCH;
    if (gives_report && open->step.ending == JM_ENDING_REPORT)
        lifecycle_expect_request(clients->lifecycle);
    if (!open->step.resumed)
        tell_warnings(client);
    snprintf(socket_path, sizeof(socket_path), "%s/%s/" SPOOL_RANK_SOCKET,
             context->spool->base, context->spool->name);
    reply_ready(client->source.fd, options.level, socket_path,
                client->gives_summary);
    return true;
}

static bool serve_open(struct client *client, const struct jm_open *open)
{
    const struct context *context = client->clients->context;
    bool is_epilog = jm_role_ends_job(open->role);

    if (open->job.uid != context->job->facts.uid
        || (!is_epilog && context->job->end_time_s > 0))
        return false;
    if (!is_epilog && !level_wants_collector(open, context->config)
        && !measurement_is_on(context->measurement)) {
        reply_ready(client->source.fd, JM_LEVEL_OFF, "", false);
        return false;
    }
    if (job_learn_from_client(context->job, open, context->config))
        measurement_note_change(context->measurement);
    spool_save_job(context->spool, context->job);
    client->is_extern_step = open->role == JM_ROLE_EXTERN_END;
    if (open->role == JM_ROLE_EXTERN_START)
        return open_extern_step(client);
    if (!is_epilog)
        return open->role == JM_ROLE_PROLOG ? open_prolog(client, open)
                                            : open_step(client, open);
    reply_ready(client->source.fd, JM_LEVEL_ENERGY, "", false);
    return true;
}

void clients_accept(struct clients *clients, int fd)
{
    static struct jm_open open;
    struct client *client = add_client(clients, fd, on_request);

    if (client
        && (recv(fd, &open, sizeof(open), MSG_DONTWAIT) != sizeof(open)
            || open.version != JM_CONTROL_VERSION
            || !serve_open(client, &open)))
        remove_client(client);
}

/* ---- Handing over */

/* This attempt of the job has then missed its epilog. */
static bool is_from_next_attempt(const struct job *job, int fd)
{
    static struct jm_open open;

    return recv(fd, &open, sizeof(open), MSG_PEEK | MSG_DONTWAIT)
               == sizeof(open)
           && open.role == JM_ROLE_PROLOG
           && open.job.restart_count != JM_UNKNOWN
           && open.job.restart_count > job->facts.restart_count;
}

/* A launcher that gets no answer tries again. If the job has ended by then, it
 * finds no directory of that name, and becomes a collector itself.
 */
static void on_handover(void *argument)
{
    struct client *launcher = argument;
    struct clients *clients = launcher->clients;
    const struct job *job = clients->context->job;
    char byte;
    int fd;

    sockets_receive(launcher->source.fd, &byte, 1, &fd);
    if (fd >= 0 && is_from_next_attempt(job, fd))
        end_job(clients, -1);
    if (fd >= 0 && job->end_time_s == 0) {
        sockets_send(launcher->source.fd, "", 1, NULL, 0);
        clients_accept(clients, fd);
    } else if (fd >= 0) {
        close(fd);
    }
    remove_client(launcher);
}

static void on_launcher(void *argument)
{
    struct clients *clients = argument;
    int fd = accept4(clients->control_socket.fd, NULL, NULL, SOCK_CLOEXEC);

    if (fd >= 0)
        add_client(clients, fd, on_handover);
}

struct clients *clients_create(const struct context *context,
                               struct lifecycle *lifecycle,
                               struct jm_error *error)
{
    struct clients *clients = calloc(1, sizeof(*clients));

    if (clients) {
        clients->context = context;
        clients->lifecycle = lifecycle;
        clients->control_socket = (struct loop_source){
            sockets_listen(context->spool->fd, SPOOL_CONTROL_SOCKET,
                           SOCK_SEQPACKET, geteuid()),
            on_launcher, clients};
    }
    if (!clients || clients->control_socket.fd < 0
        || loop_add(&clients->control_socket) < 0) {
        jm_fail(error, "cannot write in the spool %s: %s", context->spool->base,
                strerror(errno));
        clients_destroy(clients);
        return NULL;
    }
    return clients;
}

void clients_destroy(struct clients *clients)
{
    if (!clients)
        return;
    for (struct client *client = LIST_FIRST(&clients->list), *next; client;
         client = next) {
        next = LIST_NEXT(client, link);
        remove_client(client);
    }
    if (clients->control_socket.fd >= 0) {
        loop_remove(&clients->control_socket);
        close(clients->control_socket.fd);
    }
    free(clients);
}
