/* The events that Joulemark knows by name, and each processor's encodings. */
#ifndef SPANK_SENSORS_COUNTERS_EVENT_TABLE_H
#define SPANK_SENSORS_COUNTERS_EVENT_TABLE_H

#include "spank/sensors/counters/cores.h"

#define RECIPE_TERMS_MAX 5

struct event_meaning {
    const char *name;
    const char *aliases; /* PAPI's and perf's, between spaces */
    const char *unit;
    const char *description;
};

struct event_group {
    const char *name;
    const char *members; /* between spaces */
};

/* An event is the weighted sum of its terms, which end at a weight of 0. */
struct event_recipe {
    const char *name;
    unsigned designs;
    uint32_t type; /* PERF_TYPE_RAW stands for the core's own PMU */
    struct {
        uint64_t config;
        double weight;
        uint64_t config1;
    } terms[RECIPE_TERMS_MAX];
};

/* Each ends with a NULL name. */
extern const struct event_meaning event_meanings[];
extern const struct event_group event_groups[];

/* These ignore letter case, and take "-" for "_". NULL if there is none. */
const struct event_meaning *event_table_meaning(const char *name);
const struct event_group *event_table_group(const char *name);

const struct event_recipe *event_table_recipe(const char *name,
                                              enum core_design design);

/* Copies the next word of a list and moves past it. False at the end. */
bool event_table_next_word(const char **list, char *word, size_t size);

#endif
