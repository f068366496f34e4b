/* The sizes and the receivers of a thread's messages. */
#ifndef PMPI_TRAFFIC_H
#define PMPI_TRAFFIC_H

#include "pmpi/call.h"

/* The index into the page's sizes. */
HOT unsigned traffic_size_class(uint64_t bytes)
{
    unsigned bits = 63 - (unsigned)__builtin_clzll(bytes << 1 | 1);

    return bits < JM_PAGE_SIZES ? bits : JM_PAGE_SIZES - 1;
}

/* Grids have neighbours at strides of a power of two. */
HOT unsigned traffic_first_slot(int peer)
{
    return hash_bits((unsigned)peer, __builtin_ctz(JM_PAGE_PEERS_MAX));
}

/* Finds the peer's row, or takes one for it. */
struct jm_page_peer *traffic_find_peer(int peer);

__attribute__((cold)) void traffic_add_shared(uint64_t bytes);

/* Adds a message to the call's cell too. `peer` may be JM_NONE. */
HOT void traffic_add_message(struct jm_page_cell *cell, int peer,
                             uint64_t bytes)
{
    struct jm_page_traffic *traffic = call_self.traffic;
    struct jm_page_peer *row;

    call_add(cell, &cell->bytes, bytes);
    if (UNLIKELY(!traffic)) {
        traffic_add_shared(bytes);
        return;
    }
    traffic->sizes[traffic_size_class(bytes)]++;
    row = &traffic->peers[traffic_first_slot(peer)];
    if (UNLIKELY(row->rank != peer))
        row = traffic_find_peer(peer);
    row->count++;
    row->bytes += bytes;
}

#endif
