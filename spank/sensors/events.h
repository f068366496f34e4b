/* Which core events a step counts, and how the kernel is asked for them. */
#ifndef SENSORS_EVENTS_H
#define SENSORS_EVENTS_H

#include <perfmon/pfmlib_perf_event.h>
#include <stdbool.h>
#include <stddef.h>

#include "jm/options.h"
#include "spank/sensors/notes.h"

#define EVENTS_MAX (JM_EVENTS_MAX + 8)

struct event {
    char name[JM_EVENT_BYTES_MAX];
    const char *unit;
    double units_per_count;
    bool named_by_user;
    struct perf_event_attr attr;
};

/* Starts zeroed. */
struct events {
    struct event list[EVENTS_MAX];
    size_t count;
};

/* A task's CPU time. It takes no hardware counter. */
void events_add_cpu_time(struct events *events);

/* The events that every profiled step counts. */
void events_add_defaults(struct events *events);

/* Adds a user's list, with a warning for each name that is unknown here. */
void events_add_named(struct events *events, const char *list,
                      struct notes *notes);

#endif
