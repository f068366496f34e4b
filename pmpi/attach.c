#include "pmpi/attach.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

#include "pmpi/join.h"
#include "pmpi/libc.h"
#include "pmpi/phase_counters.h"

/* The child may be inside a wrapper, which goes on writing: it gets memory of
 * its own at the same address.
 */
static void leave_segment_to_parent(void)
{
    int saved_errno = errno;

    rank_profiled = false;
    (void)mmap(rank_segment, sizeof(*rank_segment), PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    rank_segment->records[JM_SEGMENT_NO_RECORD].phase = UINT32_MAX;
    errno = saved_errno;
}

static uint32_t measure_clock_read_ticks(void)
{
    const int rounds = 4;
    const int readings = 16;
    uint64_t least = UINT32_MAX;

    for (int round = 0; round < rounds; round++) {
        uint64_t start = rank_ticks();
        uint64_t end = start;

        for (int i = 0; i < readings; i++)
            end = rank_ticks();
        if (end - start < least)
            least = end - start;
    }
    return (uint32_t)(least / readings);
}

static void start_segment(struct jm_segment *segment, uint64_t asking_ticks)
{
    struct jm_segment_header *header = &segment->header;

    header->clock = rank_counts_cycles ? JM_SEGMENT_CLOCK_CYCLES
                                       : JM_SEGMENT_CLOCK_MONOTONIC;
    header->rank = JM_NONE;
    header->world_size = JM_NONE;
    header->phase_count = JM_SEGMENT_NO_PHASE + 1;
    header->record_count = JM_SEGMENT_NO_RECORD + 1;
    segment->records[JM_SEGMENT_NO_RECORD].phase =
        UINT32_MAX; /* matches none */
    header->clock_read_ticks = measure_clock_read_ticks();
    header->start_ticks = rank_ticks();
    header->overhead_ticks =
        rank_ticks_between(asking_ticks, header->start_ticks);
    header->last_interval_end_ticks = header->start_ticks;
    __atomic_store_n(&header->version, JM_SEGMENT_VERSION, __ATOMIC_RELEASE);
}

static void join_once(void)
{
    int saved_errno = errno;
    struct join_counters counters;
    uint64_t asking_ticks;

    /* A thread's entry_ticks is signed, so the counter must stay positive. */
    rank_counts_cycles =
        kernel_trusts_cycles() && jm_segment_cycles() < INT64_MAX / 2;
    asking_ticks = rank_ticks();
    rank_segment = join_collector(&counters);
    if (rank_segment && libc_at_fork(leave_segment_to_parent) == 0) {
        start_segment(rank_segment, asking_ticks);
        phase_counters_start(&counters);
        __atomic_store_n(&rank_profiled, true, __ATOMIC_RELEASE);
    }
    errno = saved_errno;
}

bool attach_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, join_once);
    return rank_profiled;
}
