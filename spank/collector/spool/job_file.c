/* A struct job as it is stored and sent. */
#include <string.h>

#include "spank/collector/spool/job.h"

#define ROW(member) FIELD_ROW(struct job, #member, member)
#define FACT(member) FIELD_ROW(struct job, #member, facts.member)
static const struct field job_fields[] = {
    FACT(id),
    FACT(first_component_id),
    FACT(uid),
    FACT(gid),
    FACT(restart_count),
    FACT(array_job_id),
    FACT(array_task_id),
    FACT(node_count),
    FACT(allocated_cores),
    FACT(cpus_per_core),
    FACT(memory_limit_mib),
    FACT(umask),
    FACT(node),
    FACT(cluster),
    FACT(name),
    FACT(account),
    FACT(partition),
    FACT(gpus),
    FACT(node_list),
    FACT(component_nodes),
    FACT(work_dir),
    FACT(user),
    FACT(home),
    FACT(groups),
    ROW(without_slurm),
    ROW(start_time_s),
    ROW(end_time_s),
    ROW(clock_base_time_s),
    ROW(boot_id),
    ROW(has_step),
    ROW(wants_report),
    ROW(output),
    ROW(private_dirs),
    ROW(has_parts_directory),
    ROW(last_step_failed),
    ROW(collector_was_killed),
    ROW(step_node_count),
    ROW(own_report_count),
    ROW(state),
    ROW(submit_time_s),
    ROW(request.time_limit_s),
    ROW(request.memory_mib),
    ROW(request.cpus),
    ROW(request.gpus),
    ROW(request.whole_nodes),
    JOB_HOLDINGS_ROWS(ROW),
    ROW(running_time_s),
    FIELD_ROW(struct job, "delivered_to_user", delivered[JOB_FOR_USER]),
    FIELD_ROW(struct job, "delivered_to_site", delivered[JOB_FOR_SITE]),
    {0},
};

/* Release 0.1.0 stored its struct as it was in memory. This never changes. */
struct job_v1 {
    uint32_t version;
    uint32_t id, first_component_id, uid, gid, restart_count, array_job_id,
        array_task_id, node_count, allocated_cores, memory_limit_mib, umask;
    char node[256], cluster[256], name[256], account[256], partition[256],
        gpus[256];
    char node_list[4096], work_dir[4096];
    char user[256], home[4096], output[4096];
    uint8_t without_slurm, has_step, wants_report;
    uint32_t unreported_step_count;
    uint8_t leads, had_trouble;
    char state[16];
    double submit_time_s, start_time_s, end_time_s;
    uint8_t delivered[JOB_AUDIENCES];
};
_Static_assert(sizeof(struct job_v1) == 18288, "the size of the stored file");

#define COPY_TEXT(to, from)                                                    \
    snprintf(to, sizeof(to), "%.*s", (int)sizeof(from), from)

static void convert_v1(struct job *job, const struct job_v1 *old)
{
    struct jm_job *facts = &job->facts;

    facts->id = old->id;
    facts->first_component_id = old->first_component_id;
    facts->uid = old->uid;
    facts->gid = old->gid;
    facts->restart_count = old->restart_count;
    facts->array_job_id = old->array_job_id;
    facts->array_task_id = old->array_task_id;
    facts->node_count = old->node_count;
    facts->allocated_cores = old->allocated_cores;
    facts->memory_limit_mib = old->memory_limit_mib;
    facts->umask = old->umask;
    COPY_TEXT(facts->node, old->node);
    COPY_TEXT(facts->cluster, old->cluster);
    COPY_TEXT(facts->name, old->name);
    COPY_TEXT(facts->account, old->account);
    COPY_TEXT(facts->partition, old->partition);
    COPY_TEXT(facts->gpus, old->gpus);
    COPY_TEXT(facts->node_list, old->node_list);
    COPY_TEXT(facts->work_dir, old->work_dir);
    COPY_TEXT(facts->user, old->user);
    COPY_TEXT(facts->home, old->home);
    COPY_TEXT(job->output, old->output);
    COPY_TEXT(job->state, old->state);
    job->has_step = old->has_step;
    job->wants_report = old->wants_report || old->unreported_step_count > 0;
    job->last_step_failed = old->had_trouble;
    job->submit_time_s = old->submit_time_s;
    job->start_time_s = old->start_time_s;
    job->end_time_s = old->end_time_s;
    job->delivered[JOB_FOR_USER] = old->delivered[JOB_FOR_USER];
    job->delivered[JOB_FOR_SITE] = old->delivered[JOB_FOR_SITE];
    /* That release's other nodes left their parts beside the report. */
    job->has_parts_directory = true;
}

void job_write(const struct job *job, struct records *out)
{
    fields_write(job_fields, job, out);
}

int job_read(struct job *job, struct byte_span *input)
{
    static struct job_v1 old;

    memset(job, 0, sizeof(*job));
    job->facts.uid = JM_UNKNOWN;
    if (input->size == sizeof(old) && *input->data == 1) {
        memcpy(&old, input->data, sizeof(old));
        input->size = 0;
        convert_v1(job, &old);
    } else if (fields_read(job_fields, job, input) < 0) {
        return -1;
    }
    return job->facts.uid == JM_UNKNOWN ? -1 : 0;
}
