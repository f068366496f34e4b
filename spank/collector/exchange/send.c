#include "spank/collector/exchange/send.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"
#include "jm/messenger.h"
#include "spank/system/log.h"

/* Each node that is down costs Slurm's MessageTimeout. */
#define TIMEOUT_S 900.0

struct sending {
    const struct context *context;
    const struct send_order *order;
    struct records bundle;
};

static int prepare(void *argument)
{
    struct sending *sending = argument;
    const struct send_order *order = sending->order;

    if (order->syncs_store && part_store_sync(sending->context->store) < 0)
        return -1;
    return order->parts
               ? bundle_build(sending->context, order->parts, &sending->bundle)
               : 0;
}

static int run_messenger(void *argument)
{
    const struct sending *sending = argument;
    const struct send_order *order = sending->order;
    const struct job *job = sending->context->job;
    char restart_count[16];
    const char *arguments[] = {JM_MESSENGER_PATH, "send",
                               order->to_all ? "all" : "first", restart_count,
                               NULL};
    int fd = memfd_create("message", MFD_CLOEXEC);
    struct records front = {0};

    snprintf(restart_count, sizeof(restart_count), "%u",
             job->facts.restart_count);
    order->message->report_id = job_report_id(job);
    order->message->uid = job->facts.uid;
    order->message->sender = job_own_node(job);
    order->message->sent_time_s = clock_now_s();
    node_set_format(order->nodes, &front);
    message_write(order->message, &front);
    if (order->parts)
        job_write(job, &front);
    if (!front.failed && files_write_all(fd, front.data, front.size) == 0
        && files_write_all(fd, sending->bundle.data, sending->bundle.size) == 0
        && lseek(fd, 0, SEEK_SET) == 0 && dup2(fd, STDIN_FILENO) >= 0)
        execvp(arguments[0], (char *const *)arguments);
    dprintf(STDOUT_FILENO, "cannot run %s: %s", arguments[0], strerror(errno));
    return MESSENGER_FAILED;
}

void send_start(struct send *send, const struct context *context,
                const struct send_order *order)
{
    struct sending sending = {context, order, {0}};

    send_release(send);
    send->state = SEND_RUNNING;
    worker_start(&send->worker, &(struct worker_plan){.prepare = prepare,
                                                      .run = run_messenger,
                                                      .context = &sending,
                                                      .timeout_s = TIMEOUT_S});
}

static enum send_state read_result(struct send *send)
{
    enum send_state state = SEND_FAILED;
    struct records output = {0};
    const char *text;

    worker_read_output(&send->worker, &output);
    text = output.failed ? "" : (const char *)output.data;
    if (send->worker.status == MESSENGER_NO_ANSWER)
        state = SEND_NOBODY;
    else if (send->worker.status == MESSENGER_DONE
             && node_set_parse(&send->reached, text) == 0)
        state = SEND_REACHED;
    else
        log_line(LOG_WARNING, "a message was not sent: %s",
                 *text ? text : "the messenger ended without an answer");
    records_release(&output);
    return state;
}

enum send_state send_poll(struct send *send)
{
    if (send->state == SEND_RUNNING && !worker_is_running(&send->worker)) {
        send->state = read_result(send);
        worker_release(&send->worker);
    }
    return send->state;
}

void send_release(struct send *send)
{
    worker_release(&send->worker);
    node_set_release(&send->reached);
    send->state = SEND_IDLE;
}
