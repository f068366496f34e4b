#include "pmpi/timeline.h"

struct timeline timeline;

static void write_span(uint32_t index, uint64_t end_ticks)
{
    rank_segment->spans[index] = (struct jm_segment_span){
        end_ticks, rank_segment->header.open_span_phase};
    timeline.lead_ticks = 0;
    timeline.due_ticks = end_ticks + timeline.least_ticks;
}

/* Makes the spans anew from themselves, so long that half as many are left. */
static uint32_t coarsen(uint64_t now)
{
    uint64_t start_ticks = rank_segment->header.start_ticks;
    uint32_t count = 0;

    timeline.least_ticks =
        rank_ticks_between(start_ticks, now) / (JM_SEGMENT_SPANS_MAX / 2) + 1;
    timeline.due_ticks = start_ticks + timeline.least_ticks;
    for (unsigned i = 0; i < JM_SEGMENT_SPANS_MAX; i++) {
        struct jm_segment_span span = rank_segment->spans[i];

        timeline_vote(span.phase,
                      rank_ticks_between(start_ticks, span.end_ticks));
        start_ticks = span.end_ticks;
        if (span.end_ticks >= timeline.due_ticks
            && count < JM_SEGMENT_SPANS_MAX / 2)
            write_span(count++, span.end_ticks);
    }
    return count;
}

void timeline_close_span(uint64_t now)
{
    uint32_t count = rank_segment->header.span_count;

    write_span(count++, now);
    if (count == JM_SEGMENT_SPANS_MAX)
        count = coarsen(now);
    __atomic_store_n(&rank_segment->header.span_count, count, __ATOMIC_RELEASE);
}
