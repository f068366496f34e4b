/* The segment's timeline, which says what phase the rank was in over time.
 *
 * At first each interval gets a span of its own. When the table is full, spans
 * get a minimum length that leaves half of the table free. A span then covers
 * many intervals, and names the phase that took most of its time.
 */
#ifndef PMPI_TIMELINE_H
#define PMPI_TIMELINE_H

#include "pmpi/rank.h"

struct timeline {
    uint64_t lead_ticks; /* of the open span's phase over all its others */
    uint64_t due_ticks;  /* from when the open span is long enough */
    uint64_t least_ticks;
};

INTERNAL struct timeline timeline;

void timeline_close_span(uint64_t now);

/* This is the Boyer-Moore majority vote, weighted by time. It keeps only the
 * leading phase and its lead, yet finds any phase that has over half the time.
 */
ALWAYS_INLINE void timeline_vote(uint32_t phase, uint64_t ticks)
{
    uint32_t *leader = &rank_segment->header.open_span_phase;

    if (phase == *leader) {
        timeline.lead_ticks += ticks;
    } else if (ticks < timeline.lead_ticks) {
        timeline.lead_ticks -= ticks;
    } else {
        timeline.lead_ticks = ticks - timeline.lead_ticks;
        *leader = phase;
    }
}

#endif
