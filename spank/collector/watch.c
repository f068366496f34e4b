#include "spank/collector/watch.h"

#include <math.h>
#include <stdlib.h>

#include "spank/collector/clock.h"

#define POINTS_MAX 1024
#define DEFAULT_INTERVAL_S 1.0
/* A meter's total and measured time. */
#define VALUES_PER_METER 2

static void sample(struct watch *watch, double time_s, double min_gap_s)
{
    double *values = series_add(&watch->series, time_s, min_gap_s) + 1;

    meters_read(watch->meters, time_s);
    watch->read_time_s = time_s;
    for (size_t i = 0; i < meters_count(watch->meters); i++) {
        struct jm_meter meter = meters_get(watch->meters, i);

        watch->sampled[i] = meter;
        if (meter.channel != JM_NONE)
            continue;
        *values++ = isnan(meter.total) ? 0 : meter.total;
        *values++ = meter.measured_s;
    }
    watch->row.end_time_s = time_s;
    watch->next_sample_time_s = time_s + watch->row.interval_s;
}

struct watch *watch_create(const struct machine *machine, double min_interval_s)
{
    struct watch *watch = calloc(1, sizeof(*watch));
    size_t count, series_count;

    if (!watch)
        return NULL;
    watch->meters = meters_open(machine, &watch->notes);
    count = watch->meters ? meters_count(watch->meters) : 0;
    series_count = count ? meters_count_without_channels(watch->meters) : 0;
    watch->cpu_use = cpu_use_create(machine);
    watch->sampled = calloc(count + 1, sizeof(*watch->sampled));
    if (!watch->meters || !watch->cpu_use || !watch->sampled
        || series_init(&watch->series, 1 + VALUES_PER_METER * series_count,
                       POINTS_MAX)
               < 0) {
        watch_destroy(watch);
        return NULL;
    }
    watch->min_interval_s = min_interval_s;
    watch->row.interval_s = fmax(DEFAULT_INTERVAL_S, min_interval_s);
    watch->row.start_time_s = clock_now_s();
    sample(watch, watch->row.start_time_s, 0);
    return watch;
}

void watch_destroy(struct watch *watch)
{
    if (!watch)
        return;
    meters_close(watch->meters);
    cpu_use_destroy(watch->cpu_use);
    series_release(&watch->series);
    free(watch->sampled);
    free(watch);
}

void watch_set_interval(struct watch *watch, double interval_s)
{
    watch->row.interval_s = fmax(interval_s, watch->min_interval_s);
    watch->next_sample_time_s = watch->row.end_time_s + watch->row.interval_s;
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
    cpu_use_read(watch->cpu_use);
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

    if (meters_is_spare(watch->meters, index))
        return;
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
    for (size_t i = 0; i < meters_count(watch->meters); i++)
        add_meter(watch, i, records);
}
