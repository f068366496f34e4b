/* This process's segment, and its clock. */
#ifndef PMPI_RANK_H
#define PMPI_RANK_H

#include <stdbool.h>
#include <stddef.h>

#include "jm/record.h"
#include "jm/segment.h"
#include "pmpi/base.h"

/* attach.c sets these. The segment is NULL until then. */
INTERNAL struct jm_segment *rank_segment;
INTERNAL bool rank_counts_cycles;
INTERNAL bool rank_profiled;

/* Counts the time since then as the profiler's own cost, and returns it. */
uint64_t rank_add_overhead(uint64_t start_ticks);

/* Sets an enum jm_rank_flag, from any thread. */
void rank_set_flag(uint32_t flag);

/* Copies `length` bytes into the segment's text, from any thread. Returns their
 * offset, or -1 if that would leave fewer than `spare_bytes`.
 */
int rank_add_text(const char *text, size_t length, size_t spare_bytes);

/* Out of line, so that no wrapper needs a stack frame for it. */
__attribute__((cold)) uint64_t rank_monotonic_ns(void);

ALWAYS_INLINE uint64_t rank_ticks(void)
{
    if (UNLIKELY(!rank_counts_cycles))
        return rank_monotonic_ns();
    return jm_segment_cycles();
}

/* The counters of two CPUs may differ by a few ticks. */
ALWAYS_INLINE uint64_t rank_ticks_between(uint64_t start, uint64_t end)
{
    uint64_t ticks;

    if (UNLIKELY(__builtin_sub_overflow(end, start, &ticks))) {
        __asm__ volatile(""); /* a branch is cheaper than a conditional move */
        return 0;
    }
    return ticks;
}

#endif
