/* What one hardware or software counter is asked to count. */
#ifndef SPANK_SENSORS_COUNTERS_EVENT_CODE_H
#define SPANK_SENSORS_COUNTERS_EVENT_CODE_H

#include <stdbool.h>
#include <stdint.h>

/* All of a perf_event_attr that a user's name can set. */
struct event_code {
    uint32_t type;
    int kind; /* of core, in struct cores; JM_NONE if it is not a core's */
    uint64_t config;
    uint64_t config1;
    uint64_t config2;
    bool exclude_user;
    bool exclude_kernel;
};

static inline bool event_code_equal(const struct event_code *a,
                                    const struct event_code *b)
{
    return a->type == b->type && a->config == b->config
           && a->config1 == b->config1 && a->config2 == b->config2
           && a->exclude_user == b->exclude_user
           && a->exclude_kernel == b->exclude_kernel;
}

#endif
