/* Where the program calls MPI from. Only slow calls are noted, so a quick one
 * pays for a single comparison.
 */
#ifndef PMPI_CALL_SITE_H
#define PMPI_CALL_SITE_H

#include "pmpi/rank.h"

/* A call is slow if it takes as long as this many readings of the clock, which
 * is about two microseconds.
 */
#define CALL_SITE_CLOCK_READS 256

INTERNAL uint64_t call_site_slow_ticks;

/* From any thread. `caller` is CALL_CALLER in the wrapper. */
__attribute__((cold)) void call_site_add(unsigned call, word caller,
                                         uint64_t ticks);

#endif
