/* An estimate of the node's energy: its power moves between the idle and the
 * full-load watts that the site states, with the share of CPUs that are busy.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "spank/sensors/meters/sensor.h"
#include "spank/sensors/text_file.h"

#define JOULES_PER_COUNT 1e-3

enum stat_column {
    USER,
    NICE,
    SYSTEM,
    IDLE,
    IOWAIT,
    IRQ,
    SOFTIRQ,
    COLUMNS
};

struct scale {
    double ticks_per_s; /* of all CPUs together */
};

static int read_estimate(const struct machine *machine, void *handle,
                         struct reading *reading)
{
    const struct scale *scale = handle;
    char stat[256];
    char *next = stat + strlen("cpu");
    double busy_ticks = 0;
    double energy_j;
    struct timespec now;

    if (text_file_read(AT_FDCWD, "/proc/stat", stat, sizeof(stat)) < 0)
        return -1;
    for (int column = 0; column < COLUMNS; column++) {
        double ticks = (double)strtoull(next, &next, 10);

        busy_ticks += column == IDLE || column == IOWAIT ? 0 : ticks;
    }
    clock_gettime(CLOCK_MONOTONIC, &now);
    energy_j =
        machine->idle_watts * ((double)now.tv_sec + (double)now.tv_nsec * 1e-9)
        + (machine->full_watts - machine->idle_watts) * busy_ticks
              / scale->ticks_per_s;
    reading->count = (uint64_t)(energy_j / JOULES_PER_COUNT);
    return 0;
}

static void open_estimate(const struct machine *machine, struct meters *meters)
{
    struct meter_offer offer =
        meter_energy_offer(JM_DOMAIN_NODE, 0, JOULES_PER_COUNT);
    struct scale *scale;

    if (machine->full_watts == 0)
        return;
    if (machine->idle_watts == 0 || machine->idle_watts > machine->full_watts) {
        meters_excuse(meters, "set [node] idle_watts, at most full_watts",
                      "no energy meter, and no estimate from full_watts");
        return;
    }
    scale = malloc(sizeof(*scale));
    if (scale)
        scale->ticks_per_s =
            (double)(sysconf(_SC_CLK_TCK) * sysconf(_SC_NPROCESSORS_ONLN));
    offer.handle = scale;
    offer.estimate = true;
    meters_offer(meters, &offer);
}

const struct sensor stated_power_sensor = {
    .name = "stated_watts",
    .need = NEED_PROCESSOR_ENERGY,
    .open = open_estimate,
    .read = read_estimate,
    .close = free,
};
