#include "spank/protocol/message.h"

#include <math.h>
#include <string.h>

#include "jm/record.h"

#define ROOT_MAILBOXES "/run/joulemark"

#define ROW(key, member) FIELD_ROW(struct message, key, member)
static const struct field message_fields[] = {
    ROW("version", version),
    ROW("type", type),
    ROW("report_id", report_id),
    ROW("uid", uid),
    ROW("sender_job_id", sender.job_id),
    ROW("sender", sender.name),
    ROW("sent_time_s", sent_time_s),
    ROW("nodes", nodes),
    ROW("round", round),
    ROW("moment", terms.moment),
    ROW("step", terms.step),
    ROW("only_step_nodes", terms.only_step_nodes),
    ROW("is_last", is_last),
    ROW("clock_lead_s", clock_lead_s),
    ROW("world_size", world_size),
    ROW("rank_count", rank_count),
    ROW("has_waiter", has_waiter),
    ROW("hang_limit_s", hang_limit_s),
    ROW("address", callback.address),
    ROW("port", callback.port),
    ROW("token", callback.token),
    ROW("with_summary", with_summary),
    ROW("output", output),
    ROW("directory", directory),
    ROW("text", text),
    {0},
};
#undef ROW

#define ROW(key, member) FIELD_ROW(struct part_info, key, member)
static const struct field part_fields[] = {
    ROW("job_id", node.job_id),
    ROW("node", node.name),
    ROW("size", size),
    ROW("changed_time_s", changed_time_s),
    ROW("clock_offset_s", clock_offset_s),
    ROW("is_final", is_final),
    ROW("is_stale", is_stale),
    ROW("has_running_step", has_running_step),
    ROW("last_step_failed", last_step_failed),
    ROW("collector_was_killed", collector_was_killed),
    ROW("spool_errno", spool_errno),
    ROW("step", step),
    ROW("step_node_count", step_node_count),
    ROW("own_report_count", own_report_count),
    {0},
};
#undef ROW

void message_init(struct message *message, enum message_type type)
{
    memset(message, 0, sizeof(*message));
    message->version = MESSAGE_VERSION;
    message->type = type;
}

void message_write(const struct message *message, struct records *out)
{
    fields_write(message_fields, message, out);
}

int message_read(struct message *message, struct byte_span *input,
                 struct jm_error *error)
{
    memset(message, 0, sizeof(*message));
    if (fields_read(message_fields, message, input) < 0
        || !isfinite(message->sent_time_s + message->clock_lead_s)
        || message->terms.moment > COLLECT_AFTER_JOB)
        return jm_fail(error, "it is malformed");
    if (message->version != MESSAGE_VERSION
        || message->type < MESSAGE_ASK_SUMMARY
        || message->type > MESSAGE_END_WORLD)
        return jm_fail(error,
                       "it has version %u and type %u, so it is from another "
                       "release",
                       message->version, message->type);
    if (message->type > MESSAGE_ASK_PARTS
        && !node_id_is_valid(&message->sender))
        return jm_fail(error, "it names no valid sender");
    return 0;
}

void message_write_part(const struct part_info *info, const void *data,
                        struct records *out)
{
    fields_write(part_fields, info, out);
    records_add_bytes(out, data, info->size);
}

int message_read_part(struct byte_span *input, struct part_info *info,
                      const void **data)
{
    if (input->size == 0)
        return 0;
    memset(info, 0, sizeof(*info));
    if (fields_read(part_fields, info, input) < 0 || info->size == 0
        || info->size > input->size || !node_id_is_valid(&info->node)
        || !isfinite(info->changed_time_s + info->clock_offset_s))
        return -1;
    *data = input->data;
    input->data += info->size;
    input->size -= info->size;
    return 1;
}

const char *message_part_name(const struct node_id *node,
                              char name[NAME_MAX + 1])
{
    snprintf(name, NAME_MAX + 1, "%s+%u" JM_PART_SUFFIX, node->name,
             node->job_id);
    return name;
}

void mailbox_directory(uid_t slurmd_uid, const char *node, const char *spool,
                       char path[PATH_MAX])
{
    if (slurmd_uid == 0)
        snprintf(path, PATH_MAX, ROOT_MAILBOXES "/%s", node);
    else
        snprintf(path, PATH_MAX, "%s", spool);
}

const char *mailbox_name(uint32_t job_id, uint32_t restart_count,
                         char name[NAME_MAX + 1])
{
    snprintf(name, NAME_MAX + 1, "mailbox-%u-%u", job_id,
             restart_count == JM_UNKNOWN ? 0 : restart_count);
    return name;
}
