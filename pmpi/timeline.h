/* The segment's timeline. It has a span for each stretch until it fills. From
 * then on spans have a least length, and show the phase that took most of them.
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

/* A majority vote, which needs no memory for the losers. */
HOT void timeline_vote(uint32_t phase, uint64_t ticks)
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
