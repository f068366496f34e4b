/* A stretch is the time from one phase boundary to the next. Stretches make up
 * the timeline, and share out what the counters count. All of this is for the
 * owner of the phases.
 */
#ifndef PMPI_STRETCH_H
#define PMPI_STRETCH_H

#include "pmpi/readings.h"
#include "pmpi/timeline.h"

/* Says that so much time was spent directly in `phase`. */
HOT void stretch_add(uint32_t phase, uint64_t ticks)
{
    timeline_vote(phase, ticks);
    readings_add(phase, ticks);
}

/* Before then, a boundary closes no span and reads no counter. */
HOT uint64_t stretch_due_ticks(void)
{
    return timeline.due_ticks < readings_unread.due_ticks
               ? timeline.due_ticks
               : readings_unread.due_ticks;
}

/* At a boundary, once all the time up to it has been added. */
HOT void stretch_do_due_work(uint64_t now)
{
    if (UNLIKELY(now >= timeline.due_ticks))
        timeline_close_span(now);
    if (UNLIKELY(now >= readings_unread.due_ticks))
        readings_read();
}

/* Shows a boundary in the segment. Returns the ticks since the last one. */
HOT uint64_t stretch_show_end(uint32_t phase, uint64_t now)
{
    struct jm_segment_header *header = &rank_segment->header;
    uint64_t ticks = rank_ticks_between(header->last_stretch_end_ticks, now);

    header->last_stretch_end_ticks = now;
    header->last_stretch_phase = phase;
    return ticks;
}

/* Says that the time since the last boundary was spent directly in `phase`. */
HOT void stretch_end(uint32_t phase, uint64_t now)
{
    stretch_add(phase, stretch_show_end(phase, now));
    stretch_do_due_work(now);
}

#endif
