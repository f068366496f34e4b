/* A stretch is the time from one phase boundary to the next. Stretches make up
 * the timeline, and share out what the counters count. All of this is for the
 * owner of the phases.
 */
#ifndef PMPI_STRETCH_H
#define PMPI_STRETCH_H

#include "pmpi/readings.h"
#include "pmpi/timeline.h"

/* Says that the time since the last boundary was spent directly in `phase`. */
HOT void stretch_end(uint32_t phase, uint64_t now)
{
    struct jm_page_header *header = &rank_page->header;
    uint64_t ticks = rank_ticks_between(header->last_stretch_end_ticks, now);

    header->last_stretch_end_ticks = now;
    header->last_stretch_phase = phase;
    timeline_add(phase, ticks, now);
    readings_add(phase, ticks, now);
}

#endif
