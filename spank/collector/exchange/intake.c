#include "spank/collector/exchange/intake.h"

#include "common/clock.h"
#include "spank/system/log.h"

/* Nobody asked for a backup, so only one bound of its clock is known. The other
 * rests on this.
 */
#define BACKUP_DELAY_MAX_S 2.0
/* A job's nodes start and end at different times, but no node's end comes this
 * long before another's start, unless it was an earlier job with the same id.
 */
#define EARLIER_JOB_S 600.0

int intake_read(const struct job *job, bool is_trusted, struct byte_span *input,
                struct message *message, struct jm_error *error)
{
    if (message_read(message, input, error) < 0)
        return -1;
    if (!is_trusted && message->type > MESSAGE_ASK_PARTS)
        return jm_fail(error, "only root may send its type, %u", message->type);
    if (message->report_id != job_report_id(job)
        || message->uid != job->facts.uid)
        return jm_fail(error, "it is about job %u of uid %u",
                       message->report_id, message->uid);
    return 0;
}

double intake_clock_offset_s(double least_s, double most_s)
{
    /* Clocks that are kept in step agree better than this can measure. */
    return least_s <= 0 && most_s >= 0 ? 0 : (least_s + most_s) / 2;
}

static double clock_offset_s(const struct message *message)
{
    double most_s = clock_now_s() - message->sent_time_s;

    if (message->round != 0)
        return intake_clock_offset_s(message->clock_lead_s, most_s);
    return most_s >= 0 && most_s <= BACKUP_DELAY_MAX_S ? 0 : most_s;
}

static void store_part(const struct context *context,
                       const struct part_info *info, const void *data,
                       bool is_backup)
{
    size_t limit = context->config->spool_limit_bytes;
    size_t used = measurement_log_bytes(context->measurement);
    enum store_result result = part_store_add(
        context->store, info, data, is_backup, used < limit ? limit - used : 0);

    if (result == STORE_NO_ROOM)
        log_line(LOG_WARNING, "dropped a copy of the part of %s: no room",
                 info->node.name);
    /* A report that was made without the node's last word says so. */
    if (result != STORE_NEWER && !(result == STORE_SAME && info->is_final))
        return;
    job_set_delivered(context->job, JOB_FOR_USER, false);
    job_set_delivered(context->job, JOB_FOR_SITE, false);
}

int intake_parts(const struct context *context, const struct message *message,
                 struct byte_span input, struct jm_error *error)
{
    static struct job peer;
    const struct node_id own = job_own_node(context->job);
    double offset_s = clock_offset_s(message);
    struct part_info info;
    const void *data;
    int result;

    if (job_read(&peer, &input) < 0)
        return jm_fail(error, "its description of the job is malformed");
    if (peer.end_time_s > 0
        && peer.end_time_s + offset_s
               < context->job->start_time_s - EARLIER_JOB_S)
        return jm_fail(error, "it is from an earlier job with the same id");
    job_learn_from_peer(context->job, &peer);
    while ((result = message_read_part(&input, &info, &data)) > 0) {
        info.clock_offset_s += offset_s;
        if (!node_id_equal(&info.node, &own))
            store_part(context, &info, data, message->round == 0);
    }
    spool_save_job(context->spool, context->job);
    return result < 0 ? jm_fail(error, "one of its parts is malformed") : 0;
}
