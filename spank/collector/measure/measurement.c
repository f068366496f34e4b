#include "spank/collector/measure/measurement.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/sockets.h"
#include "spank/collector/measure/pacing.h"
#include "spank/collector/measure/sampler.h"
#include "spank/collector/spool/journal.h"
#include "spank/collector/tasks/ranks.h"
#include "spank/system/log.h"

/* Making a copy of the part costs as much as this many checkpoints. */
#define CHECKPOINTS_PER_COPY 3

/* Long enough for a task to have started and been bound. */
#define FIRST_SAMPLE_DELAY_S 0.05
/* How soon the epilog follows a job's last step. */
#define SETTLE_S 2.0
/* A user's requests must not be a way round the site's minimum interval. */
#define REFRESH_GAP_MIN_S 1.0
/* Past the spool's limit a step keeps this much: enough for its own row. */
#define STEP_BYTES_MIN 512

struct measurement {
    const struct jm_config *config;
    const struct job *job;
    const struct spool *spool;
    struct machine machine;
    struct step_setting setting;
    struct journal journal;
    struct namer *namer;
    struct loop_source rank_socket;
    struct loop_source io_socket;

    struct sampler *sampler; /* NULL while it is off */
    struct array steps;      /* struct step *: the running ones */
    struct array step_ids;   /* int32_t: of all that have begun */

    struct pacing pacing;
    bool has_dropped_tasks;
    int spool_errno; /* of the first write that failed */
    double changed_time_s;
    double settled_until_time_s;
};

static struct step_list running_steps(const struct measurement *measurement)
{
    return (struct step_list){measurement->steps.items,
                              measurement->steps.count};
}

static void add_job(const struct measurement *measurement,
                    struct records *records)
{
    const struct jm_config *config = measurement->config;

    job_add_records(measurement->job, &measurement->machine, config->sysroot,
                    records);
    attribution_add_terms(config, &measurement->machine, records);
    if (config->peak_bandwidth_bytes_per_s > 0)
        records_add_attribute(records, JM_KEY_PEAK_BANDWIDTH, "%.0f",
                              config->peak_bandwidth_bytes_per_s);
    if (config->peak_flops_per_s > 0)
        records_add_attribute(records, JM_KEY_PEAK_FLOPS, "%.0f",
                              config->peak_flops_per_s);
}

/* The records of all that has not ended, and so is not in the log. */
static void add_running(const struct measurement *measurement,
                        uint32_t sampler_flags, struct records *records)
{
    struct step_list running = running_steps(measurement);

    add_job(measurement, records);
    if (measurement->sampler)
        sampler_add_records(measurement->sampler, sampler_flags, records);
    records->limit = records->size + measurement->config->spool_limit_bytes;
    for (size_t i = 0; i < running.count; i++)
        step_add_records(running.steps[i], records);
    locations_add_unnamed(namer_locations(measurement->namer), records);
    records->limit = 0;
}

static void on_rank(void *context)
{
    struct measurement *measurement = context;

    ranks_accept(measurement->rank_socket.fd, measurement->job->facts.uid,
                 running_steps(measurement));
}

static void on_io(void *context)
{
    struct measurement *measurement = context;

    ranks_receive_io(measurement->io_socket.fd, measurement->job->facts.uid,
                     running_steps(measurement));
}

static int open_machine(struct measurement *measurement, struct jm_error *error)
{
    const struct jm_config *config = measurement->config;
    const struct job *job = measurement->job;
    struct machine *machine = &measurement->machine;

    if (machine_open(machine, config->sysroot, error) < 0)
        return -1;
    machine_configure(machine, config);
    machine->node_name = job->facts.node;
    machine->spool = measurement->spool->base;
    if (!job->without_slurm)
        machine->job_gpus = job->facts.gpus;
    measurement->setting = (struct step_setting){
        .config = config,
        .job = job,
        .machine = machine,
        .io_socket = &measurement->io_socket,
        .resctrl = resctrl_owner(machine, job->facts.node, job->facts.id),
    };
    if (config->resctrl)
        resctrl_sweep(&measurement->setting.resctrl);
    return 0;
}

static int open_files(struct measurement *measurement, struct jm_error *error)
{
    const struct spool *spool = measurement->spool;

    measurement->setting.namer = measurement->namer =
        namer_create(measurement->job, &measurement->journal.pending);
    if (journal_open(&measurement->journal, spool->fd) == 0
        && measurement->namer)
        measurement->rank_socket.fd =
            sockets_listen(spool->fd, SPOOL_RANK_SOCKET, SOCK_SEQPACKET,
                           measurement->job->facts.uid);
    if (measurement->rank_socket.fd >= 0)
        measurement->io_socket.fd =
            ranks_listen_for_io(spool->fd, measurement->job->facts.uid);
    if (measurement->io_socket.fd < 0 || loop_add(&measurement->io_socket) < 0
        || loop_add(&measurement->rank_socket) < 0)
        return jm_fail(error, "cannot write in the spool %s: %s", spool->base,
                       strerror(errno));
    if (measurement->journal.log_bytes == 0)
        add_job(measurement, &measurement->journal.pending);
    return 0;
}

struct measurement *measurement_open(const struct jm_config *config,
                                     const struct job *job,
                                     const struct spool *spool,
                                     struct jm_error *error)
{
    struct measurement *measurement = calloc(1, sizeof(*measurement));

    if (!measurement) {
        jm_fail(error, "cannot start a collector: %s", strerror(errno));
        return NULL;
    }
    measurement->config = config;
    measurement->job = job;
    measurement->spool = spool;
    measurement->rank_socket = (struct loop_source){-1, on_rank, measurement};
    measurement->io_socket = (struct loop_source){-1, on_io, measurement};
    measurement->changed_time_s = clock_now_s();
    if (open_machine(measurement, error) < 0) {
        free(measurement);
        return NULL;
    }
    if (open_files(measurement, error) < 0) {
        measurement_close(measurement);
        return NULL;
    }
    return measurement;
}

void measurement_close(struct measurement *measurement)
{
    struct step_list running;

    if (!measurement)
        return;
    running = running_steps(measurement);
    for (size_t i = 0; i < running.count; i++)
        step_destroy(running.steps[i]);
    array_release(&measurement->steps);
    array_release(&measurement->step_ids);
    sampler_destroy(measurement->sampler);
    if (measurement->rank_socket.fd >= 0) {
        loop_remove(&measurement->rank_socket);
        close(measurement->rank_socket.fd);
    }
    if (measurement->io_socket.fd >= 0) {
        loop_remove(&measurement->io_socket);
        close(measurement->io_socket.fd);
    }
    namer_destroy(measurement->namer);
    journal_close(&measurement->journal);
    machine_close(&measurement->machine);
    free(measurement);
}

double measurement_affordable_gap_s(const struct measurement *measurement)
{
    return measurement->sampler ? CHECKPOINTS_PER_COPY
                                      * pacing_affordable_gap_s(
                                          &measurement->pacing,
                                          sampler_row(measurement->sampler))
                                : 0;
}

void measurement_checkpoint(struct measurement *measurement)
{
    struct step_list running = running_steps(measurement);
    double start_cpu_s = clock_cpu_s();
    struct records records = {0};

    for (size_t i = 0; i < running.count; i++)
        step_sample(running.steps[i]);
    if (running.count > 0)
        measurement_note_change(measurement);
    /* A checkpoint is read only if this collector dies. */
    add_running(measurement, JM_SAMPLER_CUT_SHORT, &records);
    if (journal_commit(&measurement->journal, &records) < 0
        && !measurement->spool_errno) {
        measurement->spool_errno = errno;
        log_line(LOG_WARNING,
                 "cannot write in the spool %s: %s; the data is held in memory",
                 measurement->spool->base, strerror(errno));
    }
    records_release(&records);
    if (measurement->sampler)
        pacing_plan(&measurement->pacing, clock_cpu_s() - start_cpu_s,
                    sampler_row(measurement->sampler), running);
}

int measurement_start(struct measurement *measurement, struct jm_error *error)
{
    if (measurement->sampler)
        return 0;
    measurement->sampler =
        sampler_create(&measurement->machine, measurement->config,
                       measurement->job, measurement->spool);
    if (!measurement->sampler)
        return jm_fail(error, "cannot start sampling: %s", strerror(errno));
    measurement->pacing.interval_is_chosen = false;
    measurement->settled_until_time_s = 0;
    measurement_note_change(measurement);
    return 0;
}

void measurement_stop(struct measurement *measurement)
{
    if (measurement->sampler)
        sampler_add_records(measurement->sampler, 0,
                            &measurement->journal.pending);
    sampler_destroy(measurement->sampler);
    measurement->sampler = NULL;
    measurement_checkpoint(measurement);
}

bool measurement_is_on(const struct measurement *measurement)
{
    return measurement->sampler != NULL;
}

void measurement_choose_interval(struct measurement *measurement,
                                 double interval_s)
{
    if (interval_s <= 0)
        return;
    measurement->pacing.interval_is_chosen = true;
    sampler_set_interval(measurement->sampler, interval_s);
}

struct step *measurement_begin_step(struct measurement *measurement,
                                    const struct jm_step_start *start,
                                    const struct jm_options *options)
{
    double min_interval_s = measurement->config->min_interval_s;
    struct step *step = step_create(start, options, &measurement->setting,
                                    sampler_used_cpus(measurement->sampler));

    if (!step
        || !array_append(&measurement->steps, &step, sizeof(struct step *),
                         1)) {
        step_destroy(step);
        return NULL;
    }
    array_append(&measurement->step_ids, &start->id, sizeof(start->id), 1);
    sampler_begin_step(measurement->sampler, options);
    measurement_choose_interval(measurement, options->interval_s);
    if (options->interval_s > 0 && options->interval_s < min_interval_s)
        notes_warn(step_notes(step), JM_TOPIC_COLLECTOR,
                   "the site's min_interval is used instead",
                   "an interval of %g s is below the site's minimum of %g s",
                   options->interval_s, min_interval_s);
    if (options->level == JM_LEVEL_ON && !measurement->spool->open_to_users
        && measurement->job->facts.uid != geteuid())
        notes_warn(step_notes(step), JM_TOPIC_MPI,
                   "ask the administrator to let users enter it",
                   "MPI calls are not seen: ranks cannot reach the spool %s",
                   measurement->spool->base);
    measurement->settled_until_time_s = 0;
    measurement->pacing.next_time_s = 0;
    return step;
}

void measurement_begin_task(struct measurement *measurement, struct step *step,
                            int32_t id, pid_t pid)
{
    attribution_begin_task(sampler_attribution(measurement->sampler), pid);
    step_begin_task(step, id, pid);
    measurement->pacing.next_time_s = clock_now_s() + FIRST_SAMPLE_DELAY_S;
}

void measurement_begin_extern_step(struct measurement *measurement,
                                   pid_t slurmstepd)
{
    attribution_begin_extern_step(sampler_attribution(measurement->sampler),
                                  slurmstepd);
}

void measurement_end_task(struct measurement *measurement, struct step *step,
                          const struct jm_request *ended)
{
    pid_t pid = step_end_task(step, ended);

    if (pid > 0)
        attribution_end_task(sampler_attribution(measurement->sampler), pid);
}

static void note_dropped_tasks(struct measurement *measurement)
{
    notes_add(sampler_notes(measurement->sampler), JM_TOPIC_COLLECTOR,
              "run fewer steps in a job, or ask for a larger spool_limit",
              "the job filled its share of the spool, so later tasks are left "
              "out; its energy is whole");
    if (!measurement->has_dropped_tasks)
        log_line(LOG_ERR, "its data has reached [collect] spool_limit, so the "
                          "figures of later tasks are dropped");
    measurement->has_dropped_tasks = true;
}

static void log_step(struct measurement *measurement, const struct step *step)
{
    size_t used = measurement_log_bytes(measurement);
    size_t limit = measurement->config->spool_limit_bytes;
    struct records records = {
        .limit = used + STEP_BYTES_MIN < limit ? limit - used : STEP_BYTES_MIN};

    step_add_records(step, &records);
    records_add_bytes(&measurement->journal.pending, records.data,
                      records.size);
    if (records.failed || step_lacks_tasks(step))
        note_dropped_tasks(measurement);
    records_release(&records);
}

/* Samples the meters now, unless the job has just caused a sample. */
static void sample_on_demand(struct measurement *measurement)
{
    double time_s = clock_now_s();

    if (!sampler_sample_on_demand(measurement->sampler, time_s))
        return;
    measurement_note_change(measurement);
    if (measurement->steps.count > 0)
        return;
    measurement->settled_until_time_s = time_s + SETTLE_S;
    sampler_pause(measurement->sampler, time_s + SETTLE_S);
}

void measurement_end_step(struct measurement *measurement, struct step *step,
                          int32_t wait_status)
{
    struct step_list running = running_steps(measurement);
    size_t kept = 0;

    step_end(step, wait_status);
    log_step(measurement, step);
    for (size_t i = 0; i < running.count; i++)
        if (running.steps[i] != step)
            running.steps[kept++] = running.steps[i];
    measurement->steps.count = kept;
    step_destroy(step);
    measurement_note_change(measurement);
    sample_on_demand(measurement);
    measurement_checkpoint(measurement);
}

size_t measurement_step_count(const struct measurement *measurement)
{
    return measurement->steps.count;
}

struct step *measurement_step_at(const struct measurement *measurement,
                                 size_t index)
{
    return running_steps(measurement).steps[index];
}

bool measurement_runs_step(const struct measurement *measurement, int32_t id)
{
    struct step_list running = running_steps(measurement);

    for (size_t i = 0; i < running.count; i++)
        if (step_row(running.steps[i])->id == id)
            return true;
    return false;
}

void measurement_advance(struct measurement *measurement)
{
    struct sampler *sampler = measurement->sampler;
    double sampled_time_s;

    if (!sampler)
        return;
    for (size_t i = 0; i < measurement->steps.count; i++)
        step_advance(measurement_step_at(measurement, i));
    sampled_time_s = sampler_row(sampler)->end_time_s;
    loop_wake_by(sampler_tick(sampler, clock_now_s()));
    if (sampler_row(sampler)->end_time_s != sampled_time_s)
        measurement_note_change(measurement);
    if (clock_now_s() >= measurement->pacing.next_time_s)
        measurement_checkpoint(measurement);
    loop_wake_by(measurement->pacing.next_time_s);
}

void measurement_advance_names(struct measurement *measurement)
{
    if (!namer_advance(measurement->namer))
        return;
    measurement_note_change(measurement);
    /* While the sampler is on, a checkpoint comes by itself. */
    if (!measurement->sampler)
        measurement_checkpoint(measurement);
}

bool measurement_await_names(struct measurement *measurement,
                             double *since_time_s)
{
    if (*since_time_s == 0) {
        measurement_refresh(measurement);
        *since_time_s = clock_now_s();
    }
    return namer_await(measurement->namer, *since_time_s);
}

void measurement_refresh(struct measurement *measurement)
{
    double gap_s = fmax(REFRESH_GAP_MIN_S, measurement->config->min_interval_s);
    double time_s = clock_now_s();

    if (!measurement->sampler)
        return;
    if (measurement->steps.count > 0) {
        if (time_s - measurement->pacing.last_time_s >= gap_s)
            measurement_checkpoint(measurement);
    } else if (time_s >= measurement->settled_until_time_s - SETTLE_S / 2) {
        sample_on_demand(measurement);
    }
}

void measurement_finish(struct measurement *measurement)
{
    double time_s = clock_now_s();

    if (measurement->sampler && time_s >= measurement->settled_until_time_s) {
        sampler_sample(measurement->sampler, time_s);
        measurement_note_change(measurement);
    }
    measurement_stop(measurement);
}

void measurement_note_change(struct measurement *measurement)
{
    measurement->changed_time_s = clock_now_s();
}

double measurement_changed_time_s(const struct measurement *measurement)
{
    return measurement->changed_time_s;
}

size_t measurement_log_bytes(const struct measurement *measurement)
{
    return (size_t)measurement->journal.log_bytes
           + measurement->journal.pending.size;
}

void measurement_describe(const struct measurement *measurement, int32_t step,
                          struct part_info *info)
{
    const struct job *job = measurement->job;
    const int32_t *ids = measurement->step_ids.items;

    *info = (struct part_info){
        .node = job_own_node(job),
        .changed_time_s = measurement->changed_time_s,
        .is_final = job->end_time_s > 0,
        .has_running_step = measurement->steps.count > 0,
        .last_step_failed = job->last_step_failed,
        .collector_was_killed = job->collector_was_killed,
        .spool_errno = measurement->spool_errno,
        .step = JM_NONE,
        .step_node_count = job->step_node_count,
        .own_report_count = job->own_report_count,
    };
    for (size_t i = 0; i < measurement->step_ids.count; i++)
        if (ids[i] == step)
            info->step = step;
}

int measurement_compress(const struct measurement *measurement,
                         struct records *out)
{
    struct records running = {0};
    int result;

    add_running(measurement, 0, &running);
    result = journal_compress(&measurement->journal, &running, out);
    records_release(&running);
    return result;
}
