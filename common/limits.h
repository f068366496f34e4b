/* Limits on the memory and time of a process that reads what a job wrote. */
#ifndef COMMON_LIMITS_H
#define COMMON_LIMITS_H

#include <stddef.h>

struct limits {
    size_t memory_bytes; /* of address space, beyond what is mapped already */
    unsigned cpu_s;
    unsigned elapsed_s;
};

/* For one merge. They are far above what the largest job needs. */
extern const struct limits limits_of_merge;

/* Limits the calling process for the rest of its life, and turns off its core
 * dumps. A limit that is already lower stays. Beyond the limits, allocations
 * fail, and the process is killed by SIGXCPU or SIGALRM. Returns -1 with errno.
 */
int limits_apply(const struct limits *limits);

#endif
