#include "pmpi/traffic.h"

static uint64_t weight(const struct jm_segment_peer *row)
{
    return row->bytes + row->inherited_bytes;
}

/* This is the "space-saving" algorithm. In a full table, the peer with the
 * least weight gives its row to the new one, which inherits that weight. So a
 * peer that gets over 1/64 of the bytes is sure to stay, however late it comes.
 */
static struct jm_segment_peer *find_peer(int peer)
{
    struct jm_segment_traffic *traffic = call_self.traffic;
    struct jm_segment_peer *lightest = traffic->peers;
    unsigned first = traffic_first_slot(peer);

    if (peer < 0)
        return &traffic->other_peers;
    for (unsigned i = 0; i < JM_SEGMENT_PEERS_MAX; i++) {
        struct jm_segment_peer *row =
            &traffic->peers[(first + i) % JM_SEGMENT_PEERS_MAX];

        if (row->count == 0 || row->rank == peer) {
            row->rank = peer;
            return row;
        }
        if (weight(row) < weight(lightest))
            lightest = row;
    }
    traffic->other_peers.count += lightest->count;
    traffic->other_peers.bytes += lightest->bytes;
    *lightest = (struct jm_segment_peer){.rank = peer,
                                         .inherited_bytes = weight(lightest)};
    return lightest;
}

int traffic_add_to_peer(int peer, uint64_t bytes)
{
    traffic_add_to_row(find_peer(peer), bytes);
    return 0;
}

void traffic_add_shared(uint64_t bytes)
{
    struct jm_segment_traffic *shared = &rank_segment->shared_traffic;

    __atomic_fetch_add(&shared->sizes[traffic_size_class(bytes)], 1,
                       __ATOMIC_RELAXED);
    __atomic_fetch_add(&shared->other_peers.count, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&shared->other_peers.bytes, bytes, __ATOMIC_RELAXED);
}
