#include "spank/collector/spool/job.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/text_file.h"
#include "spank/system/mounts.h"

#define COPY_TEXT(to, from) snprintf(to, sizeof(to), "%s", from)
#define LEARN_TEXT(known, told) (*(known) ? 0 : COPY_TEXT(known, told))
#define TRUST_TEXT(known, told) (*(told) ? COPY_TEXT(known, told) : 0)

void job_resume_clock(struct job *job)
{
    char boot_id[sizeof(job->boot_id)] = "";

    text_file_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", boot_id,
                   sizeof(boot_id));
    if (*boot_id && strcmp(boot_id, job->boot_id) == 0)
        clock_set_base_time(job->clock_base_time_s);
    job->clock_base_time_s = clock_base_time_s();
    COPY_TEXT(job->boot_id, boot_id);
}

void job_init(struct job *job, const struct jm_open *open)
{
    memset(job, 0, sizeof(*job));
    job->facts = open->job;
    job->without_slurm = open->role == JM_ROLE_COMMAND;
    job_resume_clock(job);
    job->start_time_s = clock_now_s();
}

bool job_level_gives_report(enum jm_level asked, const struct jm_config *config)
{
    if (asked == JM_LEVEL_UNSET)
        return config->default_level != JM_LEVEL_OFF && config->default_report;
    return asked != JM_LEVEL_OFF;
}

static void learn_number(uint32_t *known, uint32_t told)
{
    if (*known == JM_UNKNOWN)
        *known = told;
}

/* What is the same on all of the job's nodes. */
static void learn_common_facts(struct jm_job *known, const struct jm_job *told)
{
    learn_number(&known->array_job_id, told->array_job_id);
    learn_number(&known->array_task_id, told->array_task_id);
    learn_number(&known->umask, told->umask);
    LEARN_TEXT(known->name, told->name);
    LEARN_TEXT(known->component_nodes, told->component_nodes);
    LEARN_TEXT(known->work_dir, told->work_dir);
    LEARN_TEXT(known->user, told->user);
    LEARN_TEXT(known->home, told->home);
    LEARN_TEXT(known->groups, told->groups);
}

static void learn_facts(struct jm_job *known, const struct jm_job *told)
{
    learn_common_facts(known, told);
    learn_number(&known->restart_count, told->restart_count);
    learn_number(&known->node_count, told->node_count);
    learn_number(&known->allocated_cores, told->allocated_cores);
    /* A step may use fewer of a core's threads than the job holds. */
    if (told->cpus_per_core != JM_UNKNOWN
        && (known->cpus_per_core == JM_UNKNOWN
            || told->cpus_per_core > known->cpus_per_core))
        known->cpus_per_core = told->cpus_per_core;
    learn_number(&known->memory_limit_mib, told->memory_limit_mib);
    LEARN_TEXT(known->cluster, told->cluster);
    LEARN_TEXT(known->account, told->account);
    LEARN_TEXT(known->partition, told->partition);
    LEARN_TEXT(known->node_list, told->node_list);
}

/* Returns whether a step had claimed something else. */
static bool take_trusted_facts(struct jm_job *known, const struct jm_job *told)
{
    bool differs = strcmp(known->cluster, told->cluster) != 0
                   || strcmp(known->account, told->account) != 0
                   || (*told->user && strcmp(known->user, told->user) != 0);

    known->first_component_id = told->first_component_id;
    if (told->node_count != JM_UNKNOWN)
        known->node_count = told->node_count;
    COPY_TEXT(known->cluster, told->cluster);
    COPY_TEXT(known->account, told->account);
    COPY_TEXT(known->partition, told->partition);
    TRUST_TEXT(known->user, told->user);
    TRUST_TEXT(known->node_list, told->node_list);
    return differs;
}

/* A prolog that a step sets off is given that step's flags and directory, so
 * the first step has the last word on them.
 */
static void learn_from_step(struct job *job, const struct jm_open *open,
                            const struct jm_config *config)
{
    const struct jm_step_start *step = &open->step;
    bool has_own_report = step->ending == JM_ENDING_OWN_REPORT;

    if (!job->has_step) {
        if (step->joins_allocation)
            job->facts.work_dir[0] = '\0';
        COPY_TEXT(job->output, step->job_output);
        job->wants_report = false;
    }
    job->has_step = true;
    job->wants_report |=
        step->job_has_flag
        || (!has_own_report
            && job_level_gives_report(open->options.level, config));
    job->collector_was_killed |= step->resumed;
    job->step_node_count = MAX(job->step_node_count, step->node_count);
    job->own_report_count +=
        has_own_report && step->node_index == 0 && !step->resumed;
}

bool job_learn_from_client(struct job *job, const struct jm_open *open,
                           const struct jm_config *config)
{
    bool has_changed = true;

    if (open->role == JM_ROLE_STEP || open->role == JM_ROLE_COMMAND)
        learn_from_step(job, open, config);
    else if (open->role == JM_ROLE_PROLOG || open->role == JM_ROLE_EPILOG)
        has_changed = take_trusted_facts(&job->facts, &open->job);
    if (open->role == JM_ROLE_PROLOG) {
        COPY_TEXT(job->output, open->options.output);
        job->wants_report = job_level_gives_report(open->options.level, config);
    }
    learn_facts(&job->facts, &open->job);
    return has_changed;
}

void job_learn_from_peer(struct job *job, const struct job *peer)
{
    if (!peer->has_step)
        return;
    if (!job->has_step)
        COPY_TEXT(job->output, peer->output);
    job->has_step = true;
    job->wants_report |= peer->wants_report;
    LEARN_TEXT(job->private_dirs, peer->private_dirs);
    learn_common_facts(&job->facts, &peer->facts);
}

/* Under salloc, Slurm calls a job completed whatever its steps did. So that
 * state is left to the steps' statuses.
 */
static const char *recorded_state(const struct job *job)
{
    return strcmp(job->state, "COMPLETED") == 0 ? "" : job->state;
}

/* Returns whether a bill would change. After a requeue, the controller has the
 * counts and times of the next attempt.
 */
static bool learn_holdings(struct job *job, const struct job_status *status)
{
    const struct job_holdings *told = &status->holdings;
    struct job_holdings *known = &job->holdings;
    bool differs =
        known->cpus != told->cpus || known->suspended_s != told->suspended_s;

    TRUST_TEXT(job->facts.cluster, status->cluster);
    TRUST_TEXT(job->facts.user, status->user);
    TRUST_TEXT(job->facts.account, status->account);
    LEARN_TEXT(job->facts.partition, status->partition);
    if (strcmp(job->state, "REQUEUED") == 0) {
        COPY_TEXT(known->qos, told->qos);
        COPY_TEXT(known->wckey, told->wckey);
        return false;
    }
    *known = *told;
    job->running_time_s = *job->state ? 0 : clock_now_s();
    return differs;
}

bool job_learn_from_controller(struct job *job, const struct job_status *status)
{
    struct jm_job *facts = &job->facts;
    const char *ending = job_status_ending(status, facts->restart_count);
    bool is_first_answer = job->submit_time_s == 0;
    bool had_state = *job->state;
    bool was_requeued = ending && strcmp(ending, "REQUEUED") == 0;
    bool has_new_limit =
        job->request.time_limit_s != status->request.time_limit_s;

    /* Data can wait in the spool until Slurm has given its id to another job.
     */
    if (!is_first_answer && !was_requeued
        && status->submit_time_s != job->submit_time_s)
        return false;
    if (ending)
        LEARN_TEXT(job->state, ending);
    /* After a requeue, it is the time of the next attempt. */
    if (!was_requeued)
        job->submit_time_s = status->submit_time_s;
    learn_number(&facts->array_job_id, status->array_job_id);
    learn_number(&facts->array_task_id, status->array_task_id);
    LEARN_TEXT(facts->name, status->name);
    LEARN_TEXT(facts->work_dir, status->work_dir);
    job->request = status->request;
    return learn_holdings(job, status) || is_first_answer || has_new_limit
           || (!had_state && *recorded_state(job));
}

void job_learn_private_dirs(struct job *job, int mountinfo_fd)
{
    if (!*job->private_dirs)
        mounts_read_private(mountinfo_fd, job->private_dirs,
                            sizeof(job->private_dirs));
}

void job_learn_restart_count(struct job *job, uint32_t count)
{
    learn_number(&job->facts.restart_count, count);
}

void job_note_step_end(struct job *job, int32_t wait_status)
{
    job->last_step_failed = wait_status != 0;
}

void job_note_end(struct job *job)
{
    if (job->end_time_s == 0)
        job->end_time_s = clock_now_s();
}

void job_set_parts_directory(struct job *job, bool exists)
{
    job->has_parts_directory = exists;
}

void job_set_delivered(struct job *job, enum job_audience audience,
                       bool delivered)
{
    job->delivered[audience] = delivered;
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

uint32_t job_allocated_cpus(const struct job *job,
                            const struct machine *machine)
{
    const struct jm_job *facts = &job->facts;
    bool is_known =
        facts->cpus_per_core != JM_UNKNOWN && facts->cpus_per_core > 0;

    if (facts->allocated_cores == JM_UNKNOWN)
        return 0;
    return facts->allocated_cores
           * (is_known ? facts->cpus_per_core : machine->threads_per_core);
}

struct node_id job_own_node(const struct job *job)
{
    struct node_id own = {.job_id = job->facts.id};

    COPY_TEXT(own.name, job->facts.node);
    if (!node_id_is_valid(&own))
        COPY_TEXT(own.name, "localhost");
    return own;
}

/* Adds the nodes of the components whose ids are in that range. */
static void add_components(struct node_set *nodes, const struct node_set *all,
                           uint32_t first_id, uint32_t end_id)
{
    for (size_t i = 0; i < node_set_count(all); i++) {
        const struct node_id *node = node_set_at(all, i);

        if (node->job_id >= first_id && node->job_id < end_id)
            node_set_add(nodes, node);
    }
}

/* Only the job's environment names the other components' nodes. Those of this
 * one, and its place among the others, come from Slurm once the job has ended.
 */
size_t job_list_nodes(const struct job *job, struct node_set *nodes)
{
    const struct jm_job *facts = &job->facts;
    const struct node_id own = job_own_node(job);
    struct node_set others = {0};

    if (facts->first_component_id != JM_UNKNOWN)
        node_set_parse(&others, facts->component_nodes);
    add_components(nodes, &others, facts->first_component_id, facts->id);
    if (!job->without_slurm)
        node_set_add_hostlist(nodes, facts->id, facts->node_list);
    add_components(nodes, &others, facts->id + 1, JM_UNKNOWN);
    node_set_release(&others);
    if (node_set_find(nodes, &own) < 0 && node_set_add(nodes, &own) < 0) {
        node_set_release(nodes);
        node_set_add(nodes, &own);
    }
    return (size_t)MAX(node_set_find(nodes, &own), 0);
}

static void add_number(struct records *records, const char *key, uint32_t value)
{
    if (value != JM_UNKNOWN)
        records_add_attribute(records, key, "%u", value);
}

static void add_holdings(const struct job *job, struct records *records)
{
    const struct job_holdings *holdings = &job->holdings;
    double since_s =
        job->running_time_s > 0 ? job->end_time_s - job->running_time_s : 0;

    records_add_attribute(records, JM_KEY_QOS, "%s", holdings->qos);
    records_add_attribute(records, JM_KEY_WCKEY, "%s", holdings->wckey);
    if (holdings->cpus == 0)
        return;
    add_number(records, JM_KEY_JOB_CPUS, holdings->cpus);
    add_number(records, JM_KEY_JOB_GPUS, holdings->gpus);
    records_add_attribute(records, JM_KEY_SUSPENDED, "%.0f",
                          holdings->suspended_s);
    if (job->running_time_s == 0 || job->end_time_s > 0)
        records_add_attribute(records, JM_KEY_RUN, "%.0f",
                              holdings->run_s + MAX(since_s, 0));
    if (holdings->resize_time_s > 0)
        records_add_attribute(records, JM_KEY_RESIZE_TIME, "%.0f",
                              holdings->resize_time_s);
}

static void add_node(const struct job *job, const struct machine *machine,
                     struct records *records)
{
    const struct jm_job *facts = &job->facts;

    records_add_attribute(records, JM_KEY_NODE, "%s", facts->node);
    records_add_attribute(records, JM_KEY_CPU_MODEL, "%s", machine->cpu_model);
    if (facts->allocated_cores != JM_UNKNOWN)
        add_number(records, JM_KEY_ALLOCATED_CPUS,
                   job_allocated_cpus(job, machine));
    if (facts->memory_limit_mib != JM_UNKNOWN)
        records_add_attribute(records, JM_KEY_MEMORY_LIMIT_BYTES, "%llu",
                              (unsigned long long)facts->memory_limit_mib
                                  << 20);
}

static void add_request(const struct job_request *request,
                        struct records *records)
{
    if (request->cpus == 0)
        return;
    add_number(records, JM_KEY_CPU_REQUEST, request->cpus);
    add_number(records, JM_KEY_GPU_REQUEST, request->gpus);
    add_number(records, JM_KEY_WHOLE_NODES, request->whole_nodes);
    if (request->time_limit_s > 0)
        records_add_attribute(records, JM_KEY_TIME_LIMIT, "%.0f",
                              request->time_limit_s);
    if (request->memory_mib > 0 && !request->whole_nodes)
        records_add_attribute(records, JM_KEY_MEMORY_REQUEST, "%llu",
                              (unsigned long long)request->memory_mib << 20);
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
    records_add_attribute(records, JM_KEY_STATE, "%s", recorded_state(job));
    add_number(records, JM_KEY_RESTART_COUNT, facts->restart_count);
    add_number(records, JM_KEY_ARRAY_JOB_ID, facts->array_job_id);
    add_number(records, JM_KEY_ARRAY_TASK_ID, facts->array_task_id);
    add_number(records, JM_KEY_UID, facts->uid);
    add_number(records, JM_KEY_NODE_COUNT, facts->node_count);
    records_add_attribute(records, JM_KEY_CLUSTER, "%s", facts->cluster);
    records_add_attribute(records, JM_KEY_JOB_NAME, "%s", facts->name);
    records_add_attribute(records, JM_KEY_USER, "%s", facts->user);
    records_add_attribute(records, JM_KEY_ACCOUNT, "%s", facts->account);
    records_add_attribute(records, JM_KEY_PARTITION, "%s", facts->partition);
    records_add_attribute(records, JM_KEY_WORK_DIR, "%s", facts->work_dir);
    records_add_attribute(records, JM_KEY_NODE_LIST, "%s", facts->node_list);
    if (strcmp(sysroot, "/") != 0)
        records_add_attribute(records, JM_KEY_SYSROOT, "%s", sysroot);
    add_request(&job->request, records);
    add_holdings(job, records);
    add_node(job, machine, records);
}
