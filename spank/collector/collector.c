#include "spank/collector/collector.h"

#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "spank/collector/clients.h"
#include "spank/collector/exchange/mailbox.h"
#include "spank/system/log.h"
#include "spank/system/worker.h"

/* A message holds a batch of parts and one more. A part is at most spool_limit,
 * and compresses to under half.
 */
#define MESSAGE_BATCH_BYTES_MAX ((size_t)16 << 20)

struct collector {
    struct context context;
    struct lifecycle *lifecycle;
    struct clients *clients;
    struct mailbox *mailbox; /* NULL if it could not be made */
    char mailbox_name[NAME_MAX + 1];
    struct loop_source signals;
    bool is_terminated;
};

static void on_signal(void *context)
{
    struct collector *collector = context;
    struct signalfd_siginfo signal;

    if (read(collector->signals.fd, &signal, sizeof(signal)) == sizeof(signal))
        collector->is_terminated |= signal.ssi_signo == SIGTERM;
    workers_reap();
}

/* The name has the restart count in it, which only some hooks know. */
static void open_mailbox(struct collector *collector)
{
    const struct context *context = &collector->context;
    const struct jm_job *facts = &context->job->facts;
    char directory[PATH_MAX], name[NAME_MAX + 1];
    struct jm_error error;

    mailbox_name(facts->id, facts->restart_count, name);
    if (context->job->without_slurm
        || strcmp(name, collector->mailbox_name) == 0)
        return;
    memcpy(collector->mailbox_name, name, sizeof(name));
    mailbox_close(collector->mailbox);
    mailbox_directory(geteuid(), facts->node, context->config->spool,
                      directory);
    collector->mailbox = mailbox_open(
        directory, name, facts->uid,
        MESSAGE_BATCH_BYTES_MAX + context->config->spool_limit_bytes / 2,
        &error);
    if (!collector->mailbox)
        log_line(LOG_WARNING, "no message can reach this node: %s", error.text);
}

static int start(struct collector *collector, struct jm_error *error)
{
    struct context *context = &collector->context;
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    collector->signals =
        (struct loop_source){signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK),
                             on_signal, collector};
    context->store = part_store_open(context->spool->fd);
    collector->lifecycle = lifecycle_create(context);
    if (!context->store || !collector->lifecycle || loop_init() < 0
        || loop_add(&collector->signals) < 0)
        return jm_fail(error, "cannot start a collector: %s", strerror(errno));
    context->measurement =
        measurement_open(context->config, context->job, context->spool, error);
    if (!context->measurement)
        return -1;
    collector->clients = clients_create(context, collector->lifecycle, error);
    if (!collector->clients)
        return -1;
    open_mailbox(collector);
    return 0;
}

static void read_mailbox(struct collector *collector)
{
    struct records content;
    bool is_trusted;

    while (collector->mailbox
           && mailbox_take(collector->mailbox, &content, &is_trusted)) {
        lifecycle_take_message(
            collector->lifecycle,
            (struct byte_span){(char *)content.data, content.size}, is_trusted);
        records_release(&content);
    }
}

static void run_loop(struct collector *collector)
{
    while (!collector->is_terminated
           && lifecycle_advance(collector->lifecycle)) {
        open_mailbox(collector);
        if (collector->mailbox)
            mailbox_advance(collector->mailbox,
                            lifecycle_is_congested(collector->lifecycle));
        loop_wait();
        read_mailbox(collector);
    }
    if (collector->is_terminated) {
        log_line(LOG_WARNING, "its collector was told to end, and leaves its "
                              "data in the spool");
        measurement_checkpoint(collector->context.measurement);
    }
}

int collector_run(const struct jm_config *config, struct spool *spool,
                  struct job *job, int client_fd, bool has_ended,
                  struct jm_error *error)
{
    struct collector collector = {
        .context = {.config = config, .job = job, .spool = spool}};
    int result = start(&collector, error);

    if (result == 0 && has_ended) {
        lifecycle_end_job(collector.lifecycle, client_fd);
        close(client_fd);
    } else if (result == 0) {
        clients_accept(collector.clients, client_fd);
    }
    if (result == 0)
        run_loop(&collector);
    mailbox_close(collector.mailbox);
    clients_destroy(collector.clients);
    measurement_close(collector.context.measurement);
    part_store_close(collector.context.store);
    lifecycle_destroy(collector.lifecycle);
    return result;
}
