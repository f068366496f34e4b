#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "spank/sensors/gpus/job_gpus.h"
#include "spank/sensors/meters/meter_set.h"

#define COUNTERS_MAX 2048
#define PART_POWER_MAX_W 6e3
#define READ_TRIES 5
#define READ_RETRY_US 1000

/* In order of preference. Of the node's meters, those that cover its power
 * supplies come first. Of its parts' meters, counters come before gauges.
 */
static const struct sensor *const sensors[] = {
    &cray_node_sensor,  &power_command_sensor, &ipmi_sensor,
    &perf_power_sensor, &powercap_sensor,      &nvml_sensor,
    &intel_gpu_sensor,  &amdgpu_sensor,        &hwmon_sensor,
    &cray_parts_sensor, &gpu_gaps_sensor,      &stated_power_sensor,
    &dram_sensor,
};

static_assert(JM_COUNT(sensors) <= SENSORS_MAX, "raise SENSORS_MAX");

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
        .keeps_peaks = metric->accumulation == JM_PEAK,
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
    if (counter->spec.handle && !counter->slow)
        counter->sensor->close(counter->spec.handle);
}

static int site_place(const struct meters *meters, const struct sensor *sensor)
{
    return sensor->choice == JM_SOURCE_COUNT
               ? 0
               : meters->machine->meter_places[sensor->choice];
}

/* The site's choices come first, and then the order of the sensors and of their
 * variants.
 */
static unsigned priority_of(const struct meters *meters,
                            const struct counter_spec *spec)
{
    int place = site_place(meters, sensors[meters->opening]);
    unsigned tier =
        place > 0 ? (unsigned)place : JM_SOURCE_COUNT + 1U + spec->last_resort;

    return (tier * SENSORS_MAX + (unsigned)meters->opening) * (UINT8_MAX + 1)
           + spec->variant;
}

void meters_register(struct meters *meters, const struct counter_spec *spec)
{
    struct raw_counter counter = {
        .sensor = sensors[meters->opening],
        .priority = priority_of(meters, spec),
        .spec = *spec,
        .accumulator.rules = rules_for(spec),
    };

    counter.spec.trusted |= site_place(meters, counter.sensor) > 0;
    counter.poll_s =
        fmax(spec->poll_s, accumulator_poll_s(&counter.accumulator));
    if (meters->counter_count == COUNTERS_MAX || is_repeat(meters, &counter))
        close_counter(&counter);
    else
        meters->counters[meters->counter_count++] = counter;
}

static bool is_energy_of(const struct counter_spec *spec, enum jm_domain domain)
{
    return spec->kind == JM_METER_ENERGY && spec->domain == domain;
}

int32_t meters_count_of(const struct meters *meters, enum jm_domain domain)
{
    const struct raw_counter *counters = meters->counters;
    int32_t count = 0;

    for (size_t i = 0; i < meters->counter_count; i++) {
        bool is_first = is_energy_of(&counters[i].spec, domain);

        for (size_t j = 0; j < i && is_first; j++)
            is_first = !is_energy_of(&counters[j].spec, domain)
                       || counters[j].spec.index != counters[i].spec.index;
        count += is_first;
    }
    return count;
}

struct gpu_list *meters_gpus(struct meters *meters)
{
    return &meters->gpus;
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
    const struct sensor *sensor = sensors[meters->opening];
    size_t first = meters->counter_count;

    if (site_place(meters, sensor) == JM_SOURCE_OFF) {
        if (sensor == &dram_sensor)
            meters_unavailable(meters, "ask the administrator",
                               "[collect] meters leaves out the DRAM counters");
        return;
    }
    sensor->open(meters->machine, meters);
    if (sensor == &gpu_gaps_sensor)
        return;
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
    gpu_list_find(&meters->gpus, machine);
    job_gpus_mark(&meters->gpus, machine);
    meters->counters = calloc(COUNTERS_MAX, sizeof(*meters->counters));
    for (; meters->counters && meters->opening < JM_COUNT(sensors);
         meters->opening++)
        open_sensor(meters);
    if (!meters->counters || meter_sources_build(meters) < 0) {
        meters_close(meters);
        return NULL;
    }
    for (size_t i = 0; i < JM_COUNT(sensors); i++)
        if (sensors[i]->may_block)
            meters->slow_sensors[i] = slow_sensor_start(meters, sensors[i]);
    meter_sources_update(meters);
    meter_notes_add_missing(meters);
    return meters;
}

void meters_close(struct meters *meters)
{
    if (!meters)
        return;
    for (size_t i = 0; meters->counters && i < meters->counter_count; i++)
        close_counter(&meters->counters[i]);
    for (size_t i = 0; i < JM_COUNT(sensors); i++)
        if (meters->slow_sensors[i])
            slow_sensor_stop(meters->slow_sensors[i]);
    free(meters->counters);
    free(meters->sources);
    free(meters->list);
    free(meters);
}

int sensor_read(const struct sensor *sensor, const struct machine *machine,
                void *handle, bool was_well, struct reading *reading)
{
    for (int try = 1; sensor->read(machine, handle, reading) < 0; try++) {
        if (errno != EINVAL || !was_well || try == READ_TRIES)
            return -1;
        usleep(READ_RETRY_US);
    }
    return 0;
}

static void read_counter(const struct meters *meters,
                         struct raw_counter *counter, double time_s)
{
    struct accumulator *accumulator = &counter->accumulator;
    struct reading reading = {0};

    if (!counter->spec.handle || counter->sensor->may_block)
        accumulator_miss(accumulator, time_s, ENODEV);
    else if (sensor_read(counter->sensor, meters->machine, counter->spec.handle,
                         accumulator->time_s == accumulator->last_time_s,
                         &reading)
             < 0)
        accumulator_miss(accumulator, time_s, errno);
    else
        accumulator_add(accumulator, time_s, reading);
}

static bool may_be_read(const struct meters *meters,
                        const struct sensor *sensor)
{
    return meters->is_past_prolog || !sensor->waits_for_prolog;
}

/* NULL unless the sensor has a thread that may read now. */
static struct slow_sensor *slow_sensor_at(const struct meters *meters,
                                          size_t index)
{
    return may_be_read(meters, sensors[index]) ? meters->slow_sensors[index]
                                               : NULL;
}

void meters_end_prolog(struct meters *meters, double time_s)
{
    if (meters->is_past_prolog)
        return;
    meters->is_past_prolog = true;
    for (size_t i = 0; i < JM_COUNT(sensors); i++)
        if (meters->slow_sensors[i] && sensors[i]->waits_for_prolog)
            slow_sensor_request(meters->slow_sensors[i], time_s);
}

void meters_release_counters(struct meters *meters)
{
    for (size_t i = 0; i < meters->counter_count; i++) {
        struct raw_counter *counter = &meters->counters[i];

        if (counter->sensor != &dram_sensor)
            continue;
        close_counter(counter);
        counter->spec.handle = NULL;
        counter->is_released = true;
    }
}

void meters_request(struct meters *meters, double time_s)
{
    for (size_t i = 0; i < JM_COUNT(sensors); i++)
        if (slow_sensor_at(meters, i))
            slow_sensor_request(meters->slow_sensors[i], time_s);
}

static void wait_for_threads(struct meters *meters, double until_time_s,
                             double patience_s)
{
    for (size_t i = 0; i < JM_COUNT(sensors); i++)
        if (slow_sensor_at(meters, i))
            slow_sensor_wait(meters->slow_sensors[i], until_time_s, patience_s);
}

void meters_refresh(struct meters *meters, double time_s, double until_time_s,
                    double patience_s)
{
    /* A reading that is under way began too early. */
    wait_for_threads(meters, until_time_s, patience_s);
    meters_request(meters, time_s);
    wait_for_threads(meters, until_time_s, patience_s);
}

void meters_read(struct meters *meters, double time_s)
{
    for (size_t i = 0; i < meters->counter_count; i++)
        if (!meters->counters[i].slow)
            read_counter(meters, &meters->counters[i], time_s);
    for (size_t i = 0; i < JM_COUNT(sensors); i++)
        if (slow_sensor_at(meters, i))
            slow_sensor_take(meters->slow_sensors[i], time_s, true);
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

        if (counter->accumulator.time_s + counter->poll_s >= next_time_s
            || !may_be_read(meters, counter->sensor))
            continue;
        if (!counter->slow) {
            read_counter(meters, counter, time_s);
            continue;
        }
        slow_sensor_take(counter->slow, time_s, true);
        slow_sensor_request(counter->slow, time_s);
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
    const struct meter *meter = &meters->list[index];
    const struct raw_counter *counter = meter->shown->first;

    if (counter->spec.estimate)
        return meters->processors_measured;
    return isnan(meter->row.total)
           && (counter->is_released
               || (counter->spec.optional && !counter->accumulator.started));
}

void meters_add_gpus(const struct meters *meters, struct records *records)
{
    gpu_list_add_records(&meters->gpus, records);
}
