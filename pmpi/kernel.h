/* What the rank reads from /proc and /sys. */
#ifndef PMPI_KERNEL_H
#define PMPI_KERNEL_H

#include <stdbool.h>
#include <stdint.h>

#include "pmpi/base.h"

/* Set by sandbox.c. */
INTERNAL bool kernel_sandboxed;

/* Whether the program may have restricted its own system calls. If so, the
 * library makes none that it can do without, and all below is unknown.
 */
ALWAYS_INLINE bool kernel_is_sandboxed(void)
{
    return __atomic_load_n(&kernel_sandboxed, __ATOMIC_RELAXED);
}

/* Whether the cycle counter runs at one rate and agrees between CPUs. */
bool kernel_trusts_cycles(void);

/* Returns 0 if it is unknown. */
uint64_t kernel_peak_rss_bytes(void);

struct kernel_scheduling {
    uint64_t on_cpu_ns;
    uint64_t cpu_wait_ns;
};

/* Of the calling thread so far; zeros if it is unknown. */
struct kernel_scheduling kernel_scheduling(void);

#endif
