#include "pmpi/rank.h"

#include <string.h>

struct jm_segment *rank_segment;
bool rank_counts_cycles;
bool rank_profiled;

uint64_t rank_monotonic_ns(void)
{
    return jm_segment_monotonic_ns();
}

void rank_set_flag(uint32_t flag)
{
    uint32_t *flags = &rank_segment->header.flags;

    if (!(__atomic_load_n(flags, __ATOMIC_RELAXED) & flag))
        __atomic_fetch_or(flags, flag, __ATOMIC_RELEASE);
}

uint64_t rank_add_overhead(uint64_t start_ticks)
{
    uint64_t ticks = rank_ticks_between(start_ticks, rank_ticks());

    __atomic_fetch_add(&rank_segment->header.overhead_ticks, ticks,
                       __ATOMIC_RELAXED);
    return ticks;
}

int rank_add_text(const char *text, size_t length, size_t spare_bytes)
{
    uint32_t *used = &rank_segment->header.text_bytes;
    uint32_t offset = __atomic_load_n(used, __ATOMIC_RELAXED);

    do {
        if (offset + length + 1 + spare_bytes > JM_SEGMENT_TEXT_BYTES)
            return -1;
    } while (!__atomic_compare_exchange_n(used, &offset, offset + length + 1,
                                          true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    memcpy(rank_segment->text + offset, text, length);
    return (int)offset;
}
