/* One named event: a weighted sum of what counters count. */
#ifndef SPANK_SENSORS_COUNTERS_EVENT_H
#define SPANK_SENSORS_COUNTERS_EVENT_H

#include "jm/options.h"
#include "spank/sensors/counters/event_code.h"
#include "spank/sensors/counters/event_table.h"

#define EVENT_TERMS_MAX (RECIPE_TERMS_MAX * CORE_KINDS_MAX)

enum event_reach {
    EVENT_OWN,    /* of the task itself, which may be given its descriptors */
    EVENT_SECRET, /* follows a task, which must not get its descriptors */
    EVENT_NODE,   /* of an uncore PMU */
};

struct event_term {
    struct event_code code;
    double weight;
};

struct event {
    char name[JM_EVENT_BYTES_MAX];
    char unit[16];
    enum event_reach reach;
    bool named_by_user;
    /* It happens on all kinds of core, but only some can count it. */
    bool on_some_cores;
    size_t term_count;
    struct event_term terms[EVENT_TERMS_MAX];
};

/* Adds a term that counts in user mode. A generic hardware code is added once
 * for each kind of core.
 */
void event_add_code(struct event *event, const struct cores *cores,
                    struct event_code code, double weight);

/* Fills all of `event`. Fails if no core of this machine counts it. */
int event_from_table(struct event *event, const struct cores *cores,
                     const struct event_meaning *meaning);

/* Whether it is the kernel's clock of CPU time. */
bool event_is_clock(const struct event *event);

#endif
