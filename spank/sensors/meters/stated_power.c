/* An estimate of the node's energy: its power moves between the idle and the
 * full-load watts that the site states, with the share of CPUs that are busy.
 */
#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "spank/sensors/cpu_times.h"
#include "spank/sensors/meters/sensor.h"

#define JOULES_PER_COUNT 1e-3

static bool take_sum(void *busy_s, const struct cpu_times *times)
{
    *(double *)busy_s = times->busy_s;
    return false;
}

/* The handle is the number of CPUs. */
static int read_estimate(const struct machine *machine, void *handle,
                         struct reading *reading)
{
    const long *cpu_count = handle;
    double busy_s = NAN;
    double energy_j;
    struct timespec now;

    if (cpu_times_read(take_sum, &busy_s) < 0 || isnan(busy_s))
        return -1;
    clock_gettime(CLOCK_MONOTONIC, &now);
    energy_j =
        machine->idle_watts * ((double)now.tv_sec + (double)now.tv_nsec * 1e-9)
        + (machine->full_watts - machine->idle_watts) * busy_s
              / (double)*cpu_count;
    reading->count = (uint64_t)(energy_j / JOULES_PER_COUNT);
    return 0;
}

static void open_estimate(const struct machine *machine, struct meters *meters)
{
    struct counter_spec spec =
        energy_counter_spec(JM_DOMAIN_NODE, 0, JOULES_PER_COUNT);
    long *cpu_count;

    if (machine->full_watts == 0)
        return;
    if (machine->idle_watts == 0 || machine->idle_watts > machine->full_watts) {
        meters_unavailable(meters, "set [node] idle_watts, at most full_watts",
                           "no energy meter, and no estimate from full_watts");
        return;
    }
    cpu_count = malloc(sizeof(*cpu_count));
    if (cpu_count)
        *cpu_count = sysconf(_SC_NPROCESSORS_ONLN);
    spec.handle = cpu_count;
    spec.estimate = true;
    meters_register(meters, &spec);
}

const struct sensor stated_power_sensor = {
    .name = "stated_watts",
    .choice = JM_SOURCE_COUNT,
    .capability = CAPABILITY_PROCESSOR_ENERGY,
    .open = open_estimate,
    .read = read_estimate,
    .close = free,
};
