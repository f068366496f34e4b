/* A node's power from a source that is slow and must not be asked often, such
 * as the BMC. The node's collectors share its answers in a file of the spool.
 */
#ifndef SPANK_SENSORS_METERS_SHARED_POWER_H
#define SPANK_SENSORS_METERS_SHARED_POWER_H

#include <limits.h>

#include "spank/sensors/meters/sensor.h"

/* Its times are those of CLOCK_BOOTTIME. It is all zeros before the first. */
struct power_answer {
    double time_s;
    double power_w;
    int32_t error;
    int32_t reserved;
    /* For the source, to compare with its next answer. */
    double energy_j;
    double source_time_s;
    double changed_time_s;
};

/* A sensor's handle, which free() closes. */
struct shared_power {
    /* Gets the last answer, but for the time, and replaces it. Returns an errno
     * or 0. After ENOTSUP, it is not asked again for a minute.
     */
    int (*ask)(const struct machine *machine, const char *argument,
               struct power_answer *answer);
    char argument[PATH_MAX];
    char path[PATH_MAX]; /* empty if nothing is shared */
    struct power_answer last;
};

/* Registers the node's meter. `name` is that of the file. */
void shared_power_register(const struct machine *machine, struct meters *meters,
                           const struct shared_power *source, const char *name,
                           bool optional);

/* Fails with ERANGE for a power that no node draws. */
int shared_power_read(const struct machine *machine, void *handle,
                      struct reading *reading);

#endif
