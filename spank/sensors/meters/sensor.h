/* A sensor of the node's hardware. Each is one file, listed in meters.c. It is
 * read in the collector's event loop, so it must never block.
 */
#ifndef SPANK_SENSORS_METERS_SENSOR_H
#define SPANK_SENSORS_METERS_SENSOR_H

#include <stdbool.h>
#include <stdint.h>

#include "jm/record.h"
#include "spank/sensors/machine.h"
#include "spank/sensors/meters/accumulator.h"

#define JOULES_PER_MICROJOULE 1e-6

struct meters;

/* What a node can lack. Each gets one note. */
enum capability {
    CAPABILITY_PROCESSOR_ENERGY,
    CAPABILITY_GPU_ENERGY,
    CAPABILITY_DRAM_TRAFFIC,
    CAPABILITY_COUNT,
};

struct sensor {
    const char *name; /* a meter's source, in reports */
    enum capability capability;
    /* Registers each counter or gauge that the machine has, if any. */
    void (*open)(const struct machine *machine, struct meters *meters);
    /* Reads the one that was registered with `handle`. */
    int (*read)(const struct machine *machine, void *handle,
                struct reading *reading);
    void (*close)(void *handle);
};

/* The first four fields name a meter. A channel also adds to its socket. */
struct counter_spec {
    enum jm_meter_kind kind;
    enum jm_domain domain;
    int32_t index;
    int32_t channel;
    /* A sensor's counters of one variant add up if their instances differ, as
     * the dies of a package do. Its variants are alternative sources, of which
     * the lowest is preferred.
     */
    int32_t instance;
    uint8_t variant;
    double units_per_count; /* of a power gauge, watts */
    uint64_t range;         /* the count at which it wraps; 0 if unknown */
    double poll_s;          /* if reading it as often as usual costs too much */
    bool gauge;
    bool often_unwired; /* so it needs no note if it never moves */
    bool estimate;      /* for when no processor's energy is measured */
    bool foreign;       /* of a GPU that is not the job's */
    void *handle;       /* NULL if it exists but cannot be read */
};

struct counter_spec energy_counter_spec(enum jm_domain domain, int32_t index,
                                        double units_per_count);

/* Takes the handle. If several sensors register the same meter, the first
 * that works is used, so nothing is counted twice.
 */
void meters_register(struct meters *meters, const struct counter_spec *spec);

/* One more than the highest index of the domain's energy meters so far. */
int32_t meters_index_end(const struct meters *meters, enum jm_domain domain);

/* Says why the sensor gives nothing. If no other sensor gives the same
 * capability, the first such cause becomes a note.
 */
JM_PRINTF(3, 4)
void meters_unavailable(struct meters *meters, const char *remedy,
                        const char *cause_format, ...);

extern const struct sensor amdgpu_sensor;
extern const struct sensor cray_node_sensor;
extern const struct sensor cray_parts_sensor;
extern const struct sensor dram_sensor;
extern const struct sensor hwmon_sensor;
extern const struct sensor nvml_sensor;
extern const struct sensor perf_power_sensor;
extern const struct sensor powercap_sensor;
extern const struct sensor stated_power_sensor;

#endif
