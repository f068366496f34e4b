#include "spank/collector/measure/sampler.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/series.h"
#include "spank/sensors/statistics/statistics.h"

#define POINTS_MAX 1024
#define DEFAULT_INTERVAL_S 1.0
/* The threads that read drivers get this long. Before a periodic sample they
 * are asked so much earlier, and nothing waits for them.
 */
#define THREAD_LEAD_S 0.05
/* A meter's total and measured time. */
#define VALUES_PER_METER 2

struct sampled_meter {
    struct jm_meter row;
    double peak; /* NaN for a counter */
    bool is_reported;
};

struct sampler {
    struct jm_sampler row;
    struct notes notes;
    struct cpu_list used_cpus; /* the steps add to it */
    struct cpu_use *cpu_use;
    struct meters *meters;
    struct attribution *attribution;
    struct statistics *statistics;
    struct sampled_meter *sampled; /* as of the latest sample */
    size_t sampled_count;
    struct series series;
    double min_interval_s;
    double read_time_s;
    double attribution_time_s; /* when the attribution needs a sample */
    double next_sample_time_s;
    bool has_asked_threads; /* for that sample */
    double demanded_time_s;
};

static void plan_sample(struct sampler *sampler)
{
    double last_time_s = sampler->row.end_time_s;

    sampler->next_sample_time_s =
        fmax(fmin(last_time_s + sampler->row.interval_s,
                  sampler->attribution_time_s),
             last_time_s + sampler->min_interval_s);
}

/* The meters come in this order: the attribution's, the kernel's statistics,
 * and the hardware's. The last of those are memory channels, which alone have
 * no series.
 */
static struct sampled_meter get_meter(const struct sampler *sampler,
                                      size_t index)
{
    size_t derived_count = attribution_meter_count(sampler->attribution);
    size_t scanned_count = statistics_count(sampler->statistics);
    struct sampled_meter meter = {.peak = NAN};

    if (index < derived_count) {
        meter.row = attribution_meter(sampler->attribution, index);
        meter.is_reported = !isnan(meter.row.total);
    } else if (index < derived_count + scanned_count) {
        index -= derived_count;
        meter.row = statistics_get(sampler->statistics, index);
        meter.is_reported = statistics_has(sampler->statistics, index);
    } else {
        index -= derived_count + scanned_count;
        meter.row = meters_get(sampler->meters, index);
        meter.is_reported = !meters_is_spare(sampler->meters, index);
    }
    return meter;
}

/* A gauge's total is an integral, so its slope is the latest reading. The peak
 * is kept apart from the series, which averages it away as it coarsens.
 */
static double raise_peak(const struct sampled_meter *last,
                         const struct jm_meter *now)
{
    double elapsed_s = now->measured_s - last->row.measured_s;

    if (jm_meter_metrics[now->kind].accumulation == JM_COUNTER)
        return NAN;
    if (!(elapsed_s > 0))
        return last->peak;
    return fmax(last->peak,
                (now->total - fmax(last->row.total, 0)) / elapsed_s);
}

static void sample(struct sampler *sampler, double time_s, double min_gap_s)
{
    double *values = series_add(&sampler->series, time_s, min_gap_s) + 1;

    meters_read(sampler->meters, time_s);
    sampler->read_time_s = time_s;
    cpu_use_read(sampler->cpu_use);
    sampler->attribution_time_s =
        attribution_update(sampler->attribution, time_s);
    statistics_read(sampler->statistics, time_s);
    for (size_t i = 0; i < sampler->sampled_count; i++) {
        struct sampled_meter meter = get_meter(sampler, i);

        meter.peak = raise_peak(&sampler->sampled[i], &meter.row);
        sampler->sampled[i] = meter;
        if (meter.row.channel != JM_NONE)
            continue;
        *values++ = isnan(meter.row.total) ? 0 : meter.row.total;
        *values++ = meter.row.measured_s;
    }
    sampler->row.end_time_s = time_s;
    /* The records may be made in a child, whose own clock starts at zero. */
    sampler->row.collector_cpu_s = clock_cpu_s();
    sampler->has_asked_threads = false;
    plan_sample(sampler);
}

/* The job's first and last samples cannot be foreseen, and no later sample
 * makes up for what they miss. So only they wait for the threads, and not for
 * one that has been slow.
 */
static void sample_at_once(struct sampler *sampler, double time_s,
                           double min_gap_s)
{
    double until_time_s = clock_now_s() + THREAD_LEAD_S;

    statistics_refresh(sampler->statistics, time_s, until_time_s,
                       THREAD_LEAD_S);
    meters_refresh(sampler->meters, time_s, until_time_s, THREAD_LEAD_S);
    sample(sampler, time_s, min_gap_s);
}

static int open_sources(struct sampler *sampler,
                        struct attribution_inputs inputs)
{
    size_t software_count;

    inputs.meters = sampler->meters =
        meters_open(inputs.machine, &sampler->notes);
    inputs.cpu_use = sampler->cpu_use = cpu_use_create(inputs.machine);
    inputs.used_cpus = &sampler->used_cpus;
    inputs.notes = &sampler->notes;
    if (!sampler->meters || !sampler->cpu_use)
        return -1;
    sampler->attribution = attribution_create(&inputs);
    sampler->statistics = statistics_open(inputs.machine, scan_sensors,
                                          scan_sensor_count, &sampler->notes);
    if (!sampler->attribution || !sampler->statistics)
        return -1;
    software_count = attribution_meter_count(sampler->attribution)
                     + statistics_count(sampler->statistics);
    sampler->sampled_count = software_count + meters_count(sampler->meters);
    sampler->sampled =
        calloc(sampler->sampled_count, sizeof(*sampler->sampled));
    if (!sampler->sampled)
        return -1;
    for (size_t i = 0; i < sampler->sampled_count; i++)
        sampler->sampled[i].peak = NAN;
    return series_init(
        &sampler->series,
        1
            + VALUES_PER_METER
                  * (software_count
                     + meters_count_without_channels(sampler->meters)),
        POINTS_MAX);
}

struct sampler *sampler_create(const struct machine *machine,
                               const struct jm_config *config,
                               const struct job *job, const struct spool *spool)
{
    struct attribution_inputs inputs = {
        .config = config, .job = job, .spool = spool, .machine = machine};
    struct sampler *sampler = calloc(1, sizeof(*sampler));

    if (!sampler || open_sources(sampler, inputs) < 0) {
        sampler_destroy(sampler);
        return NULL;
    }
    sampler->min_interval_s = config->min_interval_s;
    sampler->row.interval_s = fmax(DEFAULT_INTERVAL_S, sampler->min_interval_s);
    sampler->row.start_time_s = clock_now_s();
    sample_at_once(sampler, sampler->row.start_time_s, 0);
    return sampler;
}

void sampler_destroy(struct sampler *sampler)
{
    if (!sampler)
        return;
    attribution_destroy(sampler->attribution);
    statistics_close(sampler->statistics);
    meters_close(sampler->meters);
    cpu_use_destroy(sampler->cpu_use);
    series_release(&sampler->series);
    free(sampler->sampled);
    free(sampler);
}

const struct jm_sampler *sampler_row(const struct sampler *sampler)
{
    return &sampler->row;
}

struct notes *sampler_notes(struct sampler *sampler)
{
    return &sampler->notes;
}

struct cpu_list *sampler_used_cpus(struct sampler *sampler)
{
    return &sampler->used_cpus;
}

struct attribution *sampler_attribution(struct sampler *sampler)
{
    return sampler->attribution;
}

void sampler_set_interval(struct sampler *sampler, double interval_s)
{
    sampler->row.interval_s = fmax(interval_s, sampler->min_interval_s);
    plan_sample(sampler);
}

void sampler_begin_step(struct sampler *sampler,
                        const struct jm_options *options)
{
    meters_end_prolog(sampler->meters, clock_now_s());
    if (strcmp(options->events, JM_EVENTS_NONE) == 0)
        meters_release_counters(sampler->meters);
}

static double next_task_time_s(const struct sampler *sampler)
{
    return sampler->next_sample_time_s
           - (sampler->has_asked_threads ? 0 : THREAD_LEAD_S);
}

double sampler_tick(struct sampler *sampler, double time_s)
{
    double poll_s = meters_poll_s(sampler->meters);

    if (!sampler->has_asked_threads && time_s >= next_task_time_s(sampler)) {
        meters_request(sampler->meters, time_s);
        statistics_request(sampler->statistics, time_s);
        sampler->has_asked_threads = true;
    }
    if (time_s >= sampler->next_sample_time_s) {
        sample(sampler, time_s, 0);
    } else if (time_s >= sampler->read_time_s + poll_s) {
        meters_poll(sampler->meters, time_s);
        sampler->read_time_s = time_s;
    }
    return fmin(next_task_time_s(sampler), sampler->read_time_s + poll_s);
}

void sampler_sample(struct sampler *sampler, double time_s)
{
    sample_at_once(sampler, time_s, sampler->min_interval_s);
}

bool sampler_sample_on_demand(struct sampler *sampler, double time_s)
{
    if (time_s - sampler->demanded_time_s < sampler->min_interval_s)
        return false;
    sampler->demanded_time_s = time_s;
    sampler_sample(sampler, time_s);
    return true;
}

void sampler_pause(struct sampler *sampler, double until_time_s)
{
    sampler->next_sample_time_s =
        fmax(sampler->next_sample_time_s, until_time_s);
}

static void add_meter(const struct sampler *sampler, size_t index,
                      struct records *records)
{
    const struct sampled_meter *meter = &sampler->sampled[index];
    struct jm_meter_point points[POINTS_MAX];

    records_add(records, JM_RECORD_METER, &meter->row, sizeof(meter->row), 1);
    if (!isnan(meter->peak))
        records_add(records, JM_RECORD_METER_PEAK, &meter->peak,
                    sizeof(meter->peak), 1);
    if (meter->row.channel != JM_NONE)
        return;
    for (size_t i = 0; i < sampler->series.count; i++) {
        const double *values =
            series_point(&sampler->series, i) + 1 + VALUES_PER_METER * index;

        points[i] = (struct jm_meter_point){values[0], values[1]};
    }
    records_add(records, JM_RECORD_METER_POINTS, points, sizeof(points[0]),
                sampler->series.count);
}

void sampler_add_records(struct sampler *sampler, uint32_t flags,
                         struct records *records)
{
    double times_s[POINTS_MAX];

    sampler->row.flags = flags;
    records_add(records, JM_RECORD_SAMPLER, &sampler->row, sizeof(sampler->row),
                1);
    records_add(records, JM_RECORD_NOTES, sampler->notes.rows,
                sizeof(struct jm_note), sampler->notes.count);
    attribution_add_records(sampler->attribution, records);
    meters_add_gpus(sampler->meters, records);
    cpu_use_add_records(sampler->cpu_use, &sampler->used_cpus, records);
    for (size_t i = 0; i < sampler->series.count; i++)
        times_s[i] = series_point(&sampler->series, i)[0];
    records_add(records, JM_RECORD_SAMPLE_TIMES, times_s, sizeof(times_s[0]),
                sampler->series.count);
    for (size_t i = 0; i < sampler->sampled_count; i++)
        if (sampler->sampled[i].is_reported)
            add_meter(sampler, i, records);
}
