/* Open perf events that follow one process or one CPU. */
#ifndef SENSORS_COUNTERS_H
#define SENSORS_COUNTERS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "jm/record.h"
#include "jm/welcome.h"
#include "spank/sensors/events.h"

struct counter_target {
    pid_t pid; /* with the threads and children that it starts; or -1 */
    int cpu;   /* or -1 */
    bool from_exec;
};

struct counter {
    const struct event *event;
    int fd;
    struct jm_perf_reading last;
    double count; /* scaled, interval by interval */
};

struct counters {
    struct counter *list;
    size_t count;
    int cpu;
};

/* Opens what the kernel allows, and notes why it refused the rest. The events
 * must outlive the counters.
 */
void counters_open(struct counters *counters, const struct events *events,
                   struct counter_target target, struct notes *notes);
void counters_close(struct counters *counters);

void counters_read(struct counters *counters);

/* Fills a row for each counter, as of the last read, and returns how many. */
size_t counters_rows(const struct counters *counters,
                     struct jm_counter rows[EVENTS_MAX]);

/* NaN if it is not counted. */
double counters_value(const struct counters *counters, const char *name);

#endif
