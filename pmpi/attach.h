/* Makes this process a profiled rank: it gets a segment from the collector,
 * and prepares the segment and the counters.
 */
#ifndef PMPI_ATTACH_H
#define PMPI_ATTACH_H

#include "pmpi/kernel.h"
#include "pmpi/rank.h"

/* Returns whether this process is profiled. Only the first call asks the
 * collector, and a forked child is never profiled. Keeps errno.
 */
__attribute__((cold)) bool attach_once(void);

/* The same, but quick, and it does not ask from inside a sandbox. */
ALWAYS_INLINE bool attach(void)
{
    return __atomic_load_n(&rank_profiled, __ATOMIC_ACQUIRE)
           || (!kernel_is_sandboxed() && attach_once());
}

#endif
