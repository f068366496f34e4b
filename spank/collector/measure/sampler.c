#include "spank/collector/measure/sampler.h"

#include <math.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/series.h"

#define POINTS_MAX 1024
#define DEFAULT_INTERVAL_S 1.0
/* A meter's total and measured time. */
#define VALUES_PER_METER 2

struct sampler {
    struct jm_sampler row;
    struct notes notes;
    struct cpu_list used_cpus; /* the steps add to it */
    struct cpu_use *cpu_use;
    struct meters *meters;
    struct attribution *attribution;
    struct jm_meter *sampled; /* its meters and then the node's, when sampled */
    size_t sampled_count;
    struct series series;
    double min_interval_s;
    double read_time_s;
    double attribution_time_s; /* when the attribution needs a sample */
    double next_sample_time_s;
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

static void sample(struct sampler *sampler, double time_s, double min_gap_s)
{
    double *values = series_add(&sampler->series, time_s, min_gap_s) + 1;
    size_t lines = attribution_meter_count(sampler->attribution);

    meters_read(sampler->meters, time_s);
    sampler->read_time_s = time_s;
    cpu_use_read(sampler->cpu_use);
    sampler->attribution_time_s =
        attribution_update(sampler->attribution, time_s);
    for (size_t i = 0; i < sampler->sampled_count; i++) {
        struct jm_meter meter = i < lines
                                    ? attribution_meter(sampler->attribution, i)
                                    : meters_get(sampler->meters, i - lines);

        sampler->sampled[i] = meter;
        if (meter.channel != JM_NONE)
            continue;
        *values++ = isnan(meter.total) ? 0 : meter.total;
        *values++ = meter.measured_s;
    }
    sampler->row.end_time_s = time_s;
    plan_sample(sampler);
}

static int open_sources(struct sampler *sampler,
                        struct attribution_inputs inputs)
{
    size_t lines;

    inputs.meters = sampler->meters =
        meters_open(inputs.machine, &sampler->notes);
    inputs.cpu_use = sampler->cpu_use = cpu_use_create(inputs.machine);
    inputs.used_cpus = &sampler->used_cpus;
    inputs.notes = &sampler->notes;
    if (!sampler->meters || !sampler->cpu_use)
        return -1;
    sampler->attribution = attribution_create(&inputs);
    if (!sampler->attribution)
        return -1;
    lines = attribution_meter_count(sampler->attribution);
    sampler->sampled_count = lines + meters_count(sampler->meters);
    sampler->sampled =
        calloc(sampler->sampled_count, sizeof(*sampler->sampled));
    if (!sampler->sampled)
        return -1;
    return series_init(
        &sampler->series,
        1
            + VALUES_PER_METER
                  * (lines + meters_count_without_channels(sampler->meters)),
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
    sample(sampler, sampler->row.start_time_s, 0);
    return sampler;
}

void sampler_destroy(struct sampler *sampler)
{
    if (!sampler)
        return;
    attribution_destroy(sampler->attribution);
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

double sampler_tick(struct sampler *sampler, double time_s)
{
    double poll_s = meters_poll_s(sampler->meters);

    if (time_s >= sampler->next_sample_time_s) {
        sample(sampler, time_s, 0);
    } else if (time_s >= sampler->read_time_s + poll_s) {
        meters_poll(sampler->meters, time_s);
        sampler->read_time_s = time_s;
    }
    return fmin(sampler->next_sample_time_s, sampler->read_time_s + poll_s);
}

void sampler_sample(struct sampler *sampler, double time_s)
{
    sample(sampler, time_s, sampler->min_interval_s);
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
    struct jm_meter_point points[POINTS_MAX];

    records_add(records, JM_RECORD_METER, &sampler->sampled[index],
                sizeof(struct jm_meter), 1);
    if (sampler->sampled[index].channel != JM_NONE)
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
    size_t lines = attribution_meter_count(sampler->attribution);
    double times_s[POINTS_MAX];

    sampler->row.flags = flags;
    sampler->row.collector_cpu_s = clock_cpu_s();
    records_add(records, JM_RECORD_SAMPLER, &sampler->row, sizeof(sampler->row),
                1);
    records_add(records, JM_RECORD_NOTES, sampler->notes.rows,
                sizeof(struct jm_note), sampler->notes.count);
    cpu_use_add_records(sampler->cpu_use, &sampler->used_cpus, records);
    for (size_t i = 0; i < sampler->series.count; i++)
        times_s[i] = series_point(&sampler->series, i)[0];
    records_add(records, JM_RECORD_SAMPLE_TIMES, times_s, sizeof(times_s[0]),
                sampler->series.count);
    for (size_t i = 0; i < sampler->sampled_count; i++)
        if (i < lines ? !isnan(sampler->sampled[i].total)
                      : !meters_is_spare(sampler->meters, i - lines))
            add_meter(sampler, i, records);
}
