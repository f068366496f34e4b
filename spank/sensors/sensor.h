/* A source of node-wide readings. Each is one file, listed in meters.c. */
#ifndef SENSORS_SENSOR_H
#define SENSORS_SENSOR_H

#include <stdbool.h>
#include <stdint.h>

#include "jm/record.h"
#include "spank/sensors/machine.h"
#include "spank/sensors/notes.h"

struct meters;

struct sensor {
    const char *name;
    /* Whether the machine has this source at all. */
    bool (*probe)(const struct machine *machine);
    /* Offers each meter to `meters`, and notes why any cannot be read. */
    void (*open)(const struct machine *machine, struct meters *meters,
                 struct notes *notes);
    /* The raw count of the meter that was offered with `handle`. */
    int (*read)(const struct machine *machine, void *handle, uint64_t *count);
    void (*close)(void *handle);
};

struct meter_offer {
    enum jm_meter_kind kind;
    enum jm_domain domain;
    int32_t index;
    int32_t channel;
    /* Tells apart counters that add up to one meter, such as a package's dies.
     */
    int32_t piece;
    double units_per_count;
    uint64_t range; /* the count at which it wraps; 0 if unknown */
    void *handle;
};

/* Takes the handle. An offer is declined, and closed, if an earlier sensor or
 * offer covers the same thing, so nothing is counted twice.
 */
void meters_offer(struct meters *meters, const struct meter_offer *offer);

extern const struct sensor powercap_sensor;

#endif
