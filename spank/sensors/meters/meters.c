#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "spank/sensors/meters/meter_set.h"

#define COUNTERS_MAX 2048
#define PART_POWER_MAX_W 6e3
#define READ_TRIES 5
#define READ_RETRY_US 1000

/* In order of preference: counters before gauges. */
static const struct sensor *const sensors[] = {
    &cray_node_sensor, &perf_power_sensor,   &powercap_sensor,
    &nvml_sensor,      &amdgpu_sensor,       &cray_parts_sensor,
    &hwmon_sensor,     &stated_power_sensor, &dram_sensor,
};

struct counter_spec energy_counter_spec(enum jm_domain domain, int32_t index,
                                        double units_per_count)
{
    return (struct counter_spec){.kind = JM_METER_ENERGY,
                                 .domain = domain,
                                 .index = index,
                                 .channel = JM_NONE,
                                 .units_per_count = units_per_count};
}

static struct accumulator_rules rules_for(const struct counter_spec *spec)
{
    const struct jm_metric *metric = &jm_meter_metrics[spec->kind];
    struct accumulator_rules rules = {
        .units_per_count = spec->units_per_count,
        .max_units_per_s = metric->max,
        .range = spec->range,
        .gauge = spec->gauge || metric->accumulation != JM_COUNTER,
        .may_rest = metric->may_rest,
    };

    /* A tighter limit tells a wrap from a glitch, and allows rarer polls. */
    if (spec->kind == JM_METER_ENERGY
        && (spec->domain != JM_DOMAIN_NODE || spec->range))
        rules.max_units_per_s = PART_POWER_MAX_W;
    return rules;
}

static bool is_repeat(const struct meters *meters,
                      const struct raw_counter *counter)
{
    const struct counter_spec *spec = &counter->spec;

    for (size_t i = 0; i < meters->counter_count; i++) {
        const struct counter_spec *other = &meters->counters[i].spec;

        if (meters->counters[i].priority == counter->priority
            && other->kind == spec->kind && other->domain == spec->domain
            && other->index == spec->index && other->channel == spec->channel
            && other->instance == spec->instance)
            return true;
    }
    return false;
}

static void close_counter(const struct raw_counter *counter)
{
    if (counter->spec.handle)
        counter->sensor->close(counter->spec.handle);
}

void meters_register(struct meters *meters, const struct counter_spec *spec)
{
    struct raw_counter counter = {
        .sensor = sensors[meters->opening],
        .priority = (unsigned)meters->opening * (UINT8_MAX + 1) + spec->variant,
        .spec = *spec,
        .accumulator.rules = rules_for(spec),
    };

    counter.poll_s =
        fmax(spec->poll_s, accumulator_poll_s(&counter.accumulator));
    if (meters->counter_count == COUNTERS_MAX || is_repeat(meters, &counter))
        close_counter(&counter);
    else
        meters->counters[meters->counter_count++] = counter;
}

int32_t meters_index_end(const struct meters *meters, enum jm_domain domain)
{
    int32_t end = 0;

    for (size_t i = 0; i < meters->counter_count; i++) {
        const struct counter_spec *spec = &meters->counters[i].spec;

        if (spec->kind == JM_METER_ENERGY && spec->domain == domain
            && spec->index >= end)
            end = spec->index + 1;
    }
    return end;
}

void meters_unavailable(struct meters *meters, const char *remedy,
                        const char *cause_format, ...)
{
    struct jm_note *reason =
        &meters->reasons[sensors[meters->opening]->capability];
    va_list arguments;

    if (*reason->cause)
        return;
    snprintf(reason->remedy, sizeof(reason->remedy), "%s", remedy);
    va_start(arguments, cause_format);
    vsnprintf(reason->cause, sizeof(reason->cause), cause_format, arguments);
    va_end(arguments);
}

/* What a sensor cannot read stays as a gap, unless it can read nothing. */
static void open_sensor(struct meters *meters)
{
    size_t first = meters->counter_count;

    sensors[meters->opening]->open(meters->machine, meters);
    for (size_t i = first; i < meters->counter_count; i++)
        if (meters->counters[i].spec.handle)
            return;
    meters->counter_count = first;
}

struct meters *meters_open(const struct machine *machine, struct notes *notes)
{
    struct meters *meters = calloc(1, sizeof(*meters));

    if (!meters)
        return NULL;
    meters->machine = machine;
    meters->notes = notes;
    meters->counters = calloc(COUNTERS_MAX, sizeof(*meters->counters));
    for (; meters->counters && meters->opening < JM_COUNT(sensors);
         meters->opening++)
        open_sensor(meters);
    if (!meters->counters || meter_sources_build(meters) < 0) {
        meters_close(meters);
        return NULL;
    }
    meter_sources_update(meters);
    meter_notes_add_missing(meters);
    return meters;
}

void meters_close(struct meters *meters)
{
    if (!meters)
        return;
    for (size_t i = 0; i < meters->counter_count; i++)
        close_counter(&meters->counters[i]);
    free(meters->counters);
    free(meters->sources);
    free(meters->list);
    free(meters);
}

static void read_counter(const struct meters *meters,
                         struct raw_counter *counter, double time_s)
{
    bool was_well =
        counter->accumulator.time_s == counter->accumulator.last_time_s;
    struct reading reading = {0};

    if (!counter->spec.handle) {
        accumulator_miss(&counter->accumulator, time_s, ENODEV);
        return;
    }
    for (int try = 1;
         counter->sensor->read(meters->machine, counter->spec.handle, &reading)
         < 0;
         try++) {
        if (errno != EINVAL || !was_well || try == READ_TRIES) {
            accumulator_miss(&counter->accumulator, time_s, errno);
            return;
        }
        usleep(READ_RETRY_US);
    }
    accumulator_add(&counter->accumulator, time_s, reading);
}

void meters_read(struct meters *meters, double time_s)
{
    for (size_t i = 0; i < meters->counter_count; i++)
        read_counter(meters, &meters->counters[i], time_s);
    meter_sources_update(meters);
    if (++meters->read_count > 1)
        meter_notes_update_faults(meters);
}

double meters_poll_s(const struct meters *meters)
{
    double poll_s = INFINITY;

    for (size_t i = 0; i < meters->counter_count; i++)
        poll_s = fmin(poll_s, meters->counters[i].poll_s);
    return poll_s;
}

void meters_poll(struct meters *meters, double time_s)
{
    double next_time_s = time_s + meters_poll_s(meters);

    for (size_t i = 0; i < meters->counter_count; i++) {
        struct raw_counter *counter = &meters->counters[i];

        if (counter->accumulator.time_s + counter->poll_s < next_time_s)
            read_counter(meters, counter, time_s);
    }
}

size_t meters_count(const struct meters *meters)
{
    return meters->count;
}

size_t meters_count_without_channels(const struct meters *meters)
{
    return meters->count_without_channels;
}

struct jm_meter meters_get(const struct meters *meters, size_t index)
{
    return meters->list[index].row;
}

bool meters_is_spare(const struct meters *meters, size_t index)
{
    return meters->processors_measured
           && meters->list[index].shown->first->spec.estimate;
}
