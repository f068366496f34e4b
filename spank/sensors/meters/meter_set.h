/* The inside of struct meters. It has three levels.
 *
 * A raw counter is one file or perf event. A source is the sum of the raw
 * counters that one sensor has for one meter, such as the dies of a package. A
 * meter may have several sources, such as perf and powercap. All of them are
 * read, and the meter reports the most preferred one that has no gaps.
 */
#ifndef SPANK_SENSORS_METERS_METER_SET_H
#define SPANK_SENSORS_METERS_METER_SET_H

#include "spank/sensors/meters/meters.h"
#include "spank/sensors/meters/sensor.h"

/* A gauge of the node that lags is used as it is after this many lags. */
#define LAGS_TO_SETTLE 10
#define SENSORS_MAX 16

struct slow_sensor;

/* One counter or gauge. */
struct raw_counter {
    const struct sensor *sensor;
    unsigned priority; /* the lowest is preferred */
    struct counter_spec spec;
    struct accumulator accumulator;
    double poll_s;
    int error;                /* of its latest reading, or 0 */
    struct slow_sensor *slow; /* if a thread reads it, which closes it too */
    bool is_released;         /* to another tool */
    struct source *source;
    struct source *socket_source; /* of a channel; else NULL */
};

struct source_sum {
    double total;
    double measured_s; /* the least of its counters' */
    double proven_s;   /* likewise */
    bool scaled;
    enum fault fault;
};

/* By how much a lagging gauge of the node exceeded the parts, in each lag. */
struct excess {
    double watts[LAGS_TO_SETTLE];
    size_t count;
    double measured_s; /* this and parts_j are as of the end of the last lag */
    double parts_j;
};

/* What one source says of one meter. */
struct source {
    const struct raw_counter *first; /* the others are like it */
    struct meter *meter;
    struct source_sum sum;
    double total; /* as of when all its counters were last read */
    double measured_s;
    double proven_total; /* as of when all its counters last moved */
    double proven_s;
    double moved_time_s; /* when any of its counters last did */
    struct excess excess;
};

struct meter {
    struct jm_meter row;
    const struct source *preferred;
    const struct source *shown;
};

enum topic {
    TOPIC_ENERGY,
    TOPIC_BANDWIDTH,
    TOPIC_OTHER,
    TOPIC_COUNT
};

struct meters {
    const struct machine *machine;
    struct notes *notes;
    size_t opening; /* the index of the sensor */
    struct jm_note reasons[CAPABILITY_COUNT];
    struct jm_note fault_notes[TOPIC_COUNT][FAULT_COUNT];
    struct gpu_list gpus;
    struct slow_sensor *slow_sensors[SENSORS_MAX]; /* by sensor; may be NULL */
    bool is_past_prolog;
    struct raw_counter *counters;
    size_t counter_count;
    struct source *sources; /* a meter's are in order of preference */
    size_t source_count;
    struct meter *list;
    size_t count;
    size_t count_without_channels;
    unsigned long read_count;
    bool processors_measured;
};

/* Tries again for a moment if a file has no number and `was_well`. */
int sensor_read(const struct sensor *sensor, const struct machine *machine,
                void *handle, bool was_well, struct reading *reading);

/* Takes over the sensor's counters, once they are in their final places. NULL
 * if it has none, or no thread can start.
 */
struct slow_sensor *slow_sensor_start(struct meters *meters,
                                      const struct sensor *sensor);
void slow_sensor_stop(struct slow_sensor *slow);
void slow_sensor_request(struct slow_sensor *slow, double time_s);
void slow_sensor_wait(struct slow_sensor *slow, double until_time_s,
                      double patience_s);

/* Gives the accumulators the answers that have come. */
void slow_sensor_take(struct slow_sensor *slow, double time_s,
                      bool with_gauges);

/* Groups the counters into sources and meters. Fails if memory ran out. */
int meter_sources_build(struct meters *meters);

/* Brings the meters' rows up to date with the accumulators. */
void meter_sources_update(struct meters *meters);

/* The energy of a node whose gauge has not yet settled: that of the parts, and
 * the gauge's excess over them.
 */
double lagging_meter_estimate_j(struct source *source, double parts_j);

/* Whether it is the energy of the node or of a package. */
bool meter_covers_processors(const struct counter_spec *spec);

bool meter_is_dram_traffic(const struct jm_meter *row);

void meter_notes_add_missing(struct meters *meters);
void meter_notes_update_faults(struct meters *meters);

#endif
