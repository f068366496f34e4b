/* An interval is the time from one phase boundary to the next. The timeline is
 * made of intervals, and the counters' values are divided among them. All of
 * these need the lock of the phases.
 */
#ifndef PMPI_INTERVAL_H
#define PMPI_INTERVAL_H

#include "pmpi/phase_counters.h"
#include "pmpi/timeline.h"

/* Says that so much time was spent directly in `phase`. */
ALWAYS_INLINE void interval_add(uint32_t phase, uint64_t ticks)
{
    timeline_vote(phase, ticks);
    phase_counters_add(phase, ticks);
}

/* Before then, a boundary closes no span and reads no counter. */
ALWAYS_INLINE uint64_t interval_due_ticks(void)
{
    return timeline.due_ticks < phase_counters_pending.due_ticks
               ? timeline.due_ticks
               : phase_counters_pending.due_ticks;
}

/* At a boundary, once all the time up to it has been added. */
ALWAYS_INLINE void interval_do_due_work(uint64_t now)
{
    if (UNLIKELY(now >= timeline.due_ticks))
        timeline_close_span(now);
    if (UNLIKELY(now >= phase_counters_pending.due_ticks))
        phase_counters_read();
}

/* Writes a boundary into the segment. Returns the ticks since the last one. */
ALWAYS_INLINE uint64_t interval_publish_end(uint32_t phase, uint64_t now)
{
    struct jm_segment_header *header = &rank_segment->header;
    uint64_t ticks = rank_ticks_between(header->last_interval_end_ticks, now);

    header->last_interval_end_ticks = now;
    header->last_interval_phase = phase;
    rank_segment->boundaries[header->boundary_count % JM_SEGMENT_BOUNDARIES] =
        jm_segment_boundary(phase, now);
    __atomic_store_n(&header->boundary_count, header->boundary_count + 1,
                     __ATOMIC_RELEASE);
    return ticks;
}

/* Says that the time since the last boundary was spent directly in `phase`. */
ALWAYS_INLINE void interval_end(uint32_t phase, uint64_t now)
{
    interval_add(phase, interval_publish_end(phase, now));
    interval_do_due_work(now);
}

#endif
