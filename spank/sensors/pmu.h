/* A PMU of the kernel, as /sys/bus/event_source/devices describes it. */
#ifndef SPANK_SENSORS_PMU_H
#define SPANK_SENSORS_PMU_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "jm/error.h"
#include "spank/sensors/machine.h"

/* For machine_list(). */
#define PMU_DIRECTORY "sys/bus/event_source/devices"

/* Holds no resource. */
struct pmu {
    const struct machine *machine;
    char name[64];
    uint32_t type;
    /* It has a cpumask: it counts for a die or a package, not for a task. Open
     * it with pid -1, once on each of `cpus`, and with no exclude_ flag.
     */
    bool uncore;
    /* Its cpumask, or the `cpus` of one kind of core, or else all online. */
    struct cpu_list cpus;
};

/* What a count is worth: 1 and "" unless the kernel says otherwise. */
struct pmu_scale {
    double units_per_count;
    char unit[16];
};

/* Fails with ENOENT if the machine has no such PMU. */
int pmu_find(struct pmu *pmu, const struct machine *machine, const char *name);

/* Whether `events/` names this event. */
bool pmu_has_event(const struct pmu *pmu, const char *name);

/* Sets the type and the configs of `attr`, and nothing else, from a list as
 * perf takes it between slashes: "event=0x1c7,umask=0x38", "cas_count_read",
 * "config=0x304". A term without a value is 1, and a later term replaces an
 * earlier one. `terms` may come from a job. `scale` may be NULL.
 */
int pmu_encode(const struct pmu *pmu, const char *terms,
               struct perf_event_attr *attr, struct pmu_scale *scale,
               struct jm_error *error);

#endif
