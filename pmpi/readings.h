/* Reads the rank's perf events at phase boundaries, as often as that costs
 * under 0.2% of its time. What they counted between two readings is shared out
 * by time.
 */
#ifndef PMPI_READINGS_H
#define PMPI_READINGS_H

#include "pmpi/join.h"
#include "pmpi/rank.h"

/* The phases that have run since the last reading. */
struct readings_unread {
    uint64_t due_ticks; /* of the next reading */
    unsigned phase_count;
    uint16_t phases[JM_SEGMENT_PHASES_MAX];
    uint64_t ticks[JM_SEGMENT_PHASES_MAX]; /* by the phase's row */
};

INTERNAL struct readings_unread readings_unread;

/* Takes the descriptors. */
void readings_start(const struct join_counters *counters);

/* Keeps errno. */
void readings_read(void);

HOT void readings_add(uint32_t phase, uint64_t ticks)
{
    struct readings_unread *unread = &readings_unread;

    if (UNLIKELY(!unread->ticks[phase])) {
        unread->phases[unread->phase_count++] = (uint16_t)phase;
        unread->ticks[phase] = 1; /* listed, however short it was */
    }
    unread->ticks[phase] += ticks;
}

#endif
