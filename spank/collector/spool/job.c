#include "spank/collector/spool/job.h"

#include <pwd.h>
#include <string.h>

#include "common/clock.h"

void job_init(struct job *job, const struct jm_open *open)
{
    const struct passwd *account = getpwuid(open->job.uid);

    memset(job, 0, sizeof(*job));
    job->version = JM_CONTROL_VERSION;
    job->facts = open->job;
    job->start_time_s = clock_now_s();
    job->without_slurm = open->role == JM_ROLE_COMMAND;
    if (account) {
        snprintf(job->user, sizeof(job->user), "%s", account->pw_name);
        snprintf(job->home, sizeof(job->home), "%s", account->pw_dir);
    }
}

static void learn_number(uint32_t *known, uint32_t told)
{
    if (*known == JM_UNKNOWN)
        *known = told;
}

#define LEARN_TEXT(known, told)                                                \
    (*(known) ? 0 : snprintf(known, sizeof(known), "%s", told))

static void learn_facts(struct jm_job *known, const struct jm_job *told)
{
    learn_number(&known->restart_count, told->restart_count);
    learn_number(&known->array_job_id, told->array_job_id);
    learn_number(&known->array_task_id, told->array_task_id);
    learn_number(&known->node_count, told->node_count);
    learn_number(&known->allocated_cores, told->allocated_cores);
    learn_number(&known->memory_limit_mib, told->memory_limit_mib);
    learn_number(&known->umask, told->umask);
    LEARN_TEXT(known->cluster, told->cluster);
    LEARN_TEXT(known->name, told->name);
    LEARN_TEXT(known->account, told->account);
    LEARN_TEXT(known->partition, told->partition);
    LEARN_TEXT(known->node_list, told->node_list);
    LEARN_TEXT(known->work_dir, told->work_dir);
}

static void take_trusted_facts(struct jm_job *known, const struct jm_job *told)
{
    known->first_component_id = told->first_component_id;
    if (told->node_count != JM_UNKNOWN)
        known->node_count = told->node_count;
    memcpy(known->cluster, told->cluster, sizeof(known->cluster));
    memcpy(known->account, told->account, sizeof(known->account));
    memcpy(known->partition, told->partition, sizeof(known->partition));
}

/* A prolog that a step sets off is given that step's flags and directory, so
 * the first step has the last word on them.
 */
static void learn_from_step(struct job *job, const struct jm_open *open)
{
    const struct jm_step_start *step = &open->step;

    if (!job->has_step) {
        if (*open->job.work_dir)
            job->facts.work_dir[0] = '\0';
        memcpy(job->output, step->job_output, sizeof(job->output));
        job->wants_report = false;
    }
    job->has_step = true;
    job->leads |= step->node_index == 0;
    job->wants_report |=
        step->job_has_flag || step->ending != JM_ENDING_OWN_REPORT;
    job->unreported_step_count +=
        step->ending == JM_ENDING_OWN_REPORT && !step->resumed;
}

void job_learn(struct job *job, const struct jm_open *open)
{
    if (open->role == JM_ROLE_STEP || open->role == JM_ROLE_COMMAND)
        learn_from_step(job, open);
    else
        take_trusted_facts(&job->facts, &open->job);
    if (open->role == JM_ROLE_PROLOG) {
        memcpy(job->output, open->options.output, sizeof(job->output));
        job->wants_report = true;
    }
    learn_facts(&job->facts, &open->job);
}

uint32_t job_report_id(const struct job *job)
{
    return job->facts.first_component_id == JM_UNKNOWN
               ? job->facts.id
               : job->facts.first_component_id;
}

const char *job_attempt_suffix(const struct job *job, char suffix[16])
{
    uint32_t count = job->facts.restart_count;

    suffix[0] = '\0';
    if (count != JM_UNKNOWN && count > 0)
        snprintf(suffix, 16, JM_ATTEMPT_PREFIX "%u", count);
    return suffix;
}

const char *job_file_stem(const struct job *job, char stem[JOB_STEM_BYTES_MAX])
{
    char attempt[16];

    snprintf(stem, JOB_STEM_BYTES_MAX, JM_NAME_PREFIX "%s%u%s",
             job->without_slurm ? "run-" : "", job_report_id(job),
             job_attempt_suffix(job, attempt));
    return stem;
}

const char *job_part_stem(const struct job *job, char stem[JOB_STEM_BYTES_MAX])
{
    /* Two components of a heterogeneous job can share a node. */
    if (job_report_id(job) == job->facts.id)
        snprintf(stem, JOB_STEM_BYTES_MAX, "%s", job->facts.node);
    else
        snprintf(stem, JOB_STEM_BYTES_MAX, "%s+%u", job->facts.node,
                 job->facts.id);
    return stem;
}

static void add_number(struct records *records, const char *key, uint32_t value)
{
    if (value != JM_UNKNOWN)
        records_add_attribute(records, key, "%u", value);
}

static void add_node(const struct jm_job *facts, const struct machine *machine,
                     struct records *records)
{
    records_add_attribute(records, JM_KEY_NODE, "%s", facts->node);
    records_add_attribute(records, JM_KEY_CPU_MODEL, "%s", machine->cpu_model);
    if (facts->allocated_cores != JM_UNKNOWN)
        add_number(records, JM_KEY_ALLOCATED_CPUS,
                   facts->allocated_cores * machine->threads_per_core);
    if (facts->memory_limit_mib != JM_UNKNOWN)
        records_add_attribute(records, JM_KEY_MEMORY_LIMIT_BYTES, "%llu",
                              (unsigned long long)facts->memory_limit_mib
                                  << 20);
}

void job_add_records(const struct job *job, const struct machine *machine,
                     const char *sysroot, struct records *records)
{
    const struct jm_job *facts = &job->facts;

    records_add(records, JM_RECORD_JOB, NULL, 0, 0);
    if (!job->without_slurm)
        add_number(records, JM_KEY_JOB_ID, job_report_id(job));
    if (job_report_id(job) != facts->id)
        add_number(records, JM_KEY_COMPONENT_ID, facts->id);
    if (job->submit_time_s > 0)
        records_add_attribute(records, JM_KEY_SUBMIT_TIME, "%.0f",
                              job->submit_time_s);
    records_add_attribute(records, JM_KEY_STATE, "%s", job->state);
    add_number(records, JM_KEY_RESTART_COUNT, facts->restart_count);
    add_number(records, JM_KEY_ARRAY_JOB_ID, facts->array_job_id);
    add_number(records, JM_KEY_ARRAY_TASK_ID, facts->array_task_id);
    add_number(records, JM_KEY_UID, facts->uid);
    add_number(records, JM_KEY_NODE_COUNT, facts->node_count);
    records_add_attribute(records, JM_KEY_CLUSTER, "%s", facts->cluster);
    records_add_attribute(records, JM_KEY_JOB_NAME, "%s", facts->name);
    records_add_attribute(records, JM_KEY_USER, "%s", job->user);
    records_add_attribute(records, JM_KEY_ACCOUNT, "%s", facts->account);
    records_add_attribute(records, JM_KEY_PARTITION, "%s", facts->partition);
    records_add_attribute(records, JM_KEY_WORK_DIR, "%s", facts->work_dir);
    records_add_attribute(records, JM_KEY_NODE_LIST, "%s", facts->node_list);
    if (strcmp(sysroot, "/") != 0)
        records_add_attribute(records, JM_KEY_SYSROOT, "%s", sysroot);
    add_node(facts, machine, records);
}
