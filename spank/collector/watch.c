#include "spank/collector/watch.h"

#include <math.h>
#include <stdlib.h>

#include "spank/collector/clock.h"

#define POINTS_MAX 1024
#define DEFAULT_INTERVAL_S 1.0
/* A meter's total and measured time. */
#define VALUES_PER_METER 2

static void plan_sample(struct watch *watch)
{
    double last_time_s = watch->row.end_time_s;

    watch->next_sample_time_s =
        fmax(fmin(last_time_s + watch->row.interval_s, watch->account_time_s),
             last_time_s + watch->min_interval_s);
}

static void sample(struct watch *watch, double time_s, double min_gap_s)
{
    double *values = series_add(&watch->series, time_s, min_gap_s) + 1;
    size_t lines = account_meter_count(watch->account);

    meters_read(watch->meters, time_s);
    watch->read_time_s = time_s;
    cpu_use_read(watch->cpu_use);
    watch->account_time_s = account_update(watch->account, time_s);
    for (size_t i = 0; i < watch->sampled_count; i++) {
        struct jm_meter meter = i < lines
                                    ? account_meter(watch->account, i)
                                    : meters_get(watch->meters, i - lines);

        watch->sampled[i] = meter;
        if (meter.channel != JM_NONE)
            continue;
        *values++ = isnan(meter.total) ? 0 : meter.total;
        *values++ = meter.measured_s;
    }
    watch->row.end_time_s = time_s;
    plan_sample(watch);
}

static int open_sources(struct watch *watch, struct account_inputs inputs)
{
    size_t lines;

    inputs.meters = watch->meters = meters_open(inputs.machine, &watch->notes);
    inputs.cpu_use = watch->cpu_use = cpu_use_create(inputs.machine);
    inputs.used_cpus = &watch->used_cpus;
    inputs.notes = &watch->notes;
    if (!watch->meters || !watch->cpu_use)
        return -1;
    watch->account = account_create(&inputs);
    if (!watch->account)
        return -1;
    lines = account_meter_count(watch->account);
    watch->sampled_count = lines + meters_count(watch->meters);
    watch->sampled = calloc(watch->sampled_count, sizeof(*watch->sampled));
    if (!watch->sampled)
        return -1;
    return series_init(
        &watch->series,
        1
            + VALUES_PER_METER
                  * (lines + meters_count_without_channels(watch->meters)),
        POINTS_MAX);
}

struct watch *watch_create(const struct machine *machine,
                           const struct jm_config *config,
                           const struct job *job, const struct spool *spool)
{
    struct account_inputs inputs = {
        .config = config, .job = job, .spool = spool, .machine = machine};
    struct watch *watch = calloc(1, sizeof(*watch));

    if (!watch || open_sources(watch, inputs) < 0) {
        watch_destroy(watch);
        return NULL;
    }
    watch->min_interval_s = config->min_interval_s;
    watch->row.interval_s = fmax(DEFAULT_INTERVAL_S, watch->min_interval_s);
    watch->row.start_time_s = clock_now_s();
    sample(watch, watch->row.start_time_s, 0);
    return watch;
}

void watch_destroy(struct watch *watch)
{
    if (!watch)
        return;
    account_destroy(watch->account);
    meters_close(watch->meters);
    cpu_use_destroy(watch->cpu_use);
    series_release(&watch->series);
    free(watch->sampled);
    free(watch);
}

void watch_set_interval(struct watch *watch, double interval_s)
{
    watch->row.interval_s = fmax(interval_s, watch->min_interval_s);
    plan_sample(watch);
}

double watch_tick(struct watch *watch, double time_s)
{
    double poll_s = meters_poll_s(watch->meters);

    if (time_s >= watch->next_sample_time_s) {
        sample(watch, time_s, 0);
    } else if (time_s >= watch->read_time_s + poll_s) {
        meters_poll(watch->meters, time_s);
        watch->read_time_s = time_s;
    }
    return fmin(watch->next_sample_time_s, watch->read_time_s + poll_s);
}

void watch_sample(struct watch *watch, double time_s)
{
    sample(watch, time_s, watch->min_interval_s);
}

bool watch_sample_on_demand(struct watch *watch, double time_s)
{
    if (time_s - watch->demanded_time_s < watch->min_interval_s)
        return false;
    watch->demanded_time_s = time_s;
    watch_sample(watch, time_s);
    return true;
}

void watch_pause(struct watch *watch, double until_time_s)
{
    watch->next_sample_time_s = fmax(watch->next_sample_time_s, until_time_s);
}

static void add_meter(const struct watch *watch, size_t index,
                      struct records *records)
{
    struct jm_meter_point points[POINTS_MAX];

    records_add(records, JM_RECORD_METER, &watch->sampled[index],
                sizeof(struct jm_meter), 1);
    if (watch->sampled[index].channel != JM_NONE)
        return;
    for (size_t i = 0; i < watch->series.count; i++) {
        const double *values =
            series_point(&watch->series, i) + 1 + VALUES_PER_METER * index;

        points[i] = (struct jm_meter_point){values[0], values[1]};
    }
    records_add(records, JM_RECORD_METER_POINTS, points, sizeof(points[0]),
                watch->series.count);
}

void watch_add_records(struct watch *watch, uint32_t flags,
                       struct records *records)
{
    size_t lines = account_meter_count(watch->account);
    double times_s[POINTS_MAX];

    watch->row.flags = flags;
    watch->row.collector_cpu_s = clock_cpu_s();
    records_add(records, JM_RECORD_WATCH, &watch->row, sizeof(watch->row), 1);
    records_add(records, JM_RECORD_NOTES, watch->notes.rows,
                sizeof(struct jm_note), watch->notes.count);
    cpu_use_add_records(watch->cpu_use, &watch->used_cpus, records);
    for (size_t i = 0; i < watch->series.count; i++)
        times_s[i] = series_point(&watch->series, i)[0];
    records_add(records, JM_RECORD_SAMPLE_TIMES, times_s, sizeof(times_s[0]),
                watch->series.count);
    for (size_t i = 0; i < watch->sampled_count; i++)
        if (i < lines ? !isnan(watch->sampled[i].total)
                      : !meters_is_spare(watch->meters, i - lines))
            add_meter(watch, i, records);
}
