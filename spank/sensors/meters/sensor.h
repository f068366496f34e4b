/* A sensor of the node's hardware. Each is one file, listed in meters.c. It is
 * read in the collector's event loop, unless it says that it may block.
 */
#ifndef SPANK_SENSORS_METERS_SENSOR_H
#define SPANK_SENSORS_METERS_SENSOR_H

#include <stdbool.h>
#include <stdint.h>

#include "jm/record.h"
#include "spank/sensors/gpus/gpu_list.h"
#include "spank/sensors/machine.h"
#include "spank/sensors/meters/accumulator.h"

#define JOULES_PER_MICROJOULE 1e-6
#define SHARE_PER_PERCENT 0.01

struct meters;

/* What a node can lack. Each gets one note. */
enum capability {
    CAPABILITY_PROCESSOR_ENERGY,
    CAPABILITY_GPU_ENERGY,
    CAPABILITY_DRAM_TRAFFIC,
    CAPABILITY_COUNT,
};

/* The note for a reading that fails with this errno. */
struct sensor_failure {
    int error;
    const char *cause;
    const char *remedy;
};

struct sensor {
    const char *name; /* a meter's source, in reports */
    enum capability capability;
    enum jm_meter_source choice; /* JM_SOURCE_COUNT if a site cannot name it */
    /* Then a thread of its own calls `read` and `close`, and `open` must not
     * wait for the driver.
     */
    bool may_block;
    bool waits_for_prolog; /* since a reading would stand in its way */
    const struct sensor_failure *failures; /* up to an error of 0; or NULL */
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
    /* Of a gauge of the whole node: how far it may be behind, and the time of
     * which it gives the mean. Both are 0 if that does not matter.
     */
    double lag_s;
    double window_s;
    bool gauge;
    bool often_unwired; /* so it needs no note if it never moves */
    bool optional;      /* so it is left out if it never gives a reading */
    bool trusted;       /* so that no sum of parts overrules it */
    bool last_resort;   /* after the other sensors of its meter */
    bool estimate;      /* for when no processor's energy is measured */
    bool foreign;       /* of a GPU that is not the job's */
    void *handle;       /* NULL if it exists but cannot be read */
};

struct counter_spec energy_counter_spec(enum jm_domain domain, int32_t index,
                                        double units_per_count);

struct gpu_list *meters_gpus(struct meters *meters);

/* The energy of the GPU alone. */
struct counter_spec gpu_energy_spec(const struct gpu *gpu,
                                    double units_per_count);

/* The energy of all that is on the GPU's board. For an APU, that is a package.
 */
struct counter_spec gpu_board_spec(const struct machine *machine,
                                   const struct gpu_list *list,
                                   const struct gpu *gpu,
                                   double units_per_count);

/* A gauge that not every GPU has. */
struct counter_spec gpu_activity_spec(const struct gpu *gpu,
                                      enum jm_meter_kind kind,
                                      double units_per_count);

/* Takes the handle. If several sensors register the same meter, the first
 * that works is used, so nothing is counted twice.
 */
void meters_register(struct meters *meters, const struct counter_spec *spec);

/* How many energy meters the domain has so far. */
int32_t meters_count_of(const struct meters *meters, enum jm_domain domain);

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
extern const struct sensor gpu_gaps_sensor;
extern const struct sensor hwmon_sensor;
extern const struct sensor intel_gpu_sensor;
extern const struct sensor ipmi_sensor;
extern const struct sensor nvml_sensor;
extern const struct sensor perf_power_sensor;
extern const struct sensor power_command_sensor;
extern const struct sensor powercap_sensor;
extern const struct sensor stated_power_sensor;

#endif
