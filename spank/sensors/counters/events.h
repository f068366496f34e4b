/* Which events a step counts. */
#ifndef SPANK_SENSORS_COUNTERS_EVENTS_H
#define SPANK_SENSORS_COUNTERS_EVENTS_H

#include "spank/sensors/counters/event_name.h"
#include "spank/sensors/notes.h"

/* A user's list, with room for its groups and the defaults. */
#define EVENTS_MAX (JM_EVENTS_MAX + 16)

/* Starts zeroed, but for `cores`. What matters most to a phase comes first. */
struct events {
    const struct cores *cores;
    size_t count;
    struct event list[EVENTS_MAX];
};

/* A task's CPU time. It takes no hardware counter, and is kept from the task.
 */
void events_add_cpu_time(struct events *events);

/* Adds a user's list, with a warning for each name that cannot be counted, and
 * the defaults. FLOPs and cache misses are among those only if they leave every
 * event a counter of its own. With JM_EVENTS_NONE, it adds only software
 * events.
 */
void events_choose(struct events *events, struct event_namer *namer,
                   const char *list, struct notes *notes);

/* NULL if it is not in the list. */
const struct event *events_find(const struct events *events, const char *name);

#endif
