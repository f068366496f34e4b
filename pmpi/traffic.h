/* The sizes and the receivers of a thread's messages. */
#ifndef PMPI_TRAFFIC_H
#define PMPI_TRAFFIC_H

#include "pmpi/call.h"

/* The index into the segment's sizes: how many bits the number has. A double's
 * exponent says so sooner than BSR, which is microcode in AMD's processors.
 */
ALWAYS_INLINE unsigned traffic_size_class(uint64_t bytes)
{
    union {
        double value;
        uint64_t bits;
    } number;

    if (UNLIKELY(bytes >> (JM_SEGMENT_SIZES - 1)))
        return JM_SEGMENT_SIZES - 1;
    number.value = (double)(int64_t)(2 * bytes + 1);
    return (unsigned)(number.bits >> 52) - 1023;
}

/* Grids have neighbours at strides of a power of two. */
ALWAYS_INLINE unsigned traffic_first_slot(int peer)
{
    return hash_bits((unsigned)peer, __builtin_ctz(JM_SEGMENT_PEERS_MAX));
}

/* Adds a message to the peer's row, which it finds or takes. Returns 0, so that
 * a wrapper can end with it.
 */
int traffic_add_to_peer(int peer, uint64_t bytes);

__attribute__((cold)) void traffic_add_shared(uint64_t bytes);

ALWAYS_INLINE void traffic_add_to_row(struct jm_segment_peer *row,
                                      uint64_t bytes)
{
    row->count++;
    __atomic_store_n(&row->bytes, row->bytes + bytes, __ATOMIC_RELAXED);
}

/* For a thread that has a row. Returns 0. */
ALWAYS_INLINE int traffic_add_own(int peer, uint64_t bytes)
{
    struct jm_segment_traffic *traffic = call_self.traffic;
    struct jm_segment_peer *row = &traffic->peers[traffic_first_slot(peer)];

    COMPUTE_HERE(row);
    traffic->sizes[traffic_size_class(bytes)]++;
    if (UNLIKELY(row->rank != peer))
        return traffic_add_to_peer(peer, bytes);
    traffic_add_to_row(row, bytes);
    return 0;
}

/* Adds a message to the call's record too. `peer` may be JM_NONE. */
ALWAYS_INLINE void traffic_add_message(struct jm_counter_record *record,
                                       int peer, uint64_t bytes)
{
    call_add(record, &record->bytes, bytes);
    if (LIKELY(call_self.traffic))
        traffic_add_own(peer, bytes);
    else
        traffic_add_shared(bytes);
}

/* The same after call_stop_fast(). Returns 0. */
ALWAYS_INLINE int traffic_add_fast(struct jm_counter_record *record, int peer,
                                   uint64_t bytes)
{
    if (bytes >> 48) /* an int of elements, each under 64 kB */
        __builtin_unreachable();
    record->bytes += bytes;
    return traffic_add_own(peer, bytes);
}

#endif
