/* Reads the rank's perf events at phase boundaries, as often as that costs
 * under 0.2% of its time. What they counted between two readings is shared out
 * by time.
 */
#ifndef PMPI_PHASE_COUNTERS_H
#define PMPI_PHASE_COUNTERS_H

#include "pmpi/join.h"
#include "pmpi/rank.h"

/* The phases that have run since the last reading. */
struct phase_counters_pending {
    uint64_t due_ticks; /* of the next reading */
    unsigned phase_count;
    uint16_t phases[JM_SEGMENT_PHASES_MAX];
    uint64_t ticks[JM_SEGMENT_PHASES_MAX]; /* by the phase's row */
};

INTERNAL struct phase_counters_pending phase_counters_pending;

/* Takes the descriptors. */
void phase_counters_start(const struct join_counters *counters);

/* Keeps errno. */
void phase_counters_read(void);

ALWAYS_INLINE void phase_counters_add(uint32_t phase, uint64_t ticks)
{
    struct phase_counters_pending *pending = &phase_counters_pending;

    if (UNLIKELY(!pending->ticks[phase])) {
        pending->phases[pending->phase_count++] = (uint16_t)phase;
        pending->ticks[phase] = 1; /* listed, however short it was */
    }
    pending->ticks[phase] += ticks;
}

#endif
