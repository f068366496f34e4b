#include <stdlib.h>

#include "spank/collector/segment/decoder.h"

/* The most rows of one rank, lest its threads multiply them. */
#define SYNCS_MAX 256

static uint64_t min_bytes_of(unsigned size)
{
    return (uint64_t)1 << size >> 1;
}

void decoder_add_sizes(const struct decoder *decoder, struct records *records)
{
    const struct jm_segment *segment = &decoder->segment;
    struct jm_message_size rows[JM_SEGMENT_SIZES];
    size_t row_count = 0;

    for (unsigned size = 0; size < JM_SEGMENT_SIZES; size++) {
        uint64_t count = segment->shared_traffic.sizes[size];

        for (uint32_t i = 0; i < segment->header.thread_count; i++)
            count += segment->traffic[i].sizes[size];
        if (count > 0)
            rows[row_count++] =
                (struct jm_message_size){min_bytes_of(size), count};
    }
    records_add(records, JM_RECORD_MESSAGE_SIZES, rows, sizeof(rows[0]),
                row_count);
}

static void add_to_peer(struct jm_peer *sum, uint64_t count, uint64_t bytes)
{
    sum->count += count;
    sum->bytes += bytes;
}

static int by_rank(const void *left, const void *right)
{
    const struct jm_peer *a = left, *b = right;

    return a->rank - b->rank;
}

static int heaviest_first(const void *left, const void *right)
{
    const struct jm_peer *a = left, *b = right;

    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return by_rank(a, b);
}

/* Returns how many rows: one for each thread and peer. */
static size_t list_peers(const struct decoder *decoder, struct jm_peer *rows,
                         struct jm_peer *other)
{
    size_t count = 0;

    for (uint32_t i = 0; i < decoder->segment.header.thread_count; i++) {
        const struct jm_segment_traffic *traffic = &decoder->segment.traffic[i];

        add_to_peer(other, traffic->other_peers.count,
                    traffic->other_peers.bytes);
        for (unsigned slot = 0; slot < JM_SEGMENT_PEERS_MAX; slot++) {
            const struct jm_segment_peer *peer = &traffic->peers[slot];

            if (peer->rank < 0 || peer->rank >= decoder->rank.world_size)
                add_to_peer(other, peer->count, peer->bytes);
            else if (peer->count > 0)
                rows[count++] =
                    (struct jm_peer){peer->rank, 0, peer->count, peer->bytes};
        }
    }
    return count;
}

void decoder_add_peers(const struct decoder *decoder, struct records *records)
{
    static struct jm_peer rows[JM_SEGMENT_THREADS_MAX * JM_SEGMENT_PEERS_MAX];
    const struct jm_segment_peer *shared =
        &decoder->segment.shared_traffic.other_peers;
    struct jm_peer other = {JM_NONE, 0, shared->count, shared->bytes};
    size_t count = list_peers(decoder, rows, &other);
    size_t kept = 0;

    qsort(rows, count, sizeof(rows[0]), by_rank);
    for (size_t i = 0; i < count; i++) {
        if (kept > 0 && rows[kept - 1].rank == rows[i].rank)
            add_to_peer(&rows[kept - 1], rows[i].count, rows[i].bytes);
        else
            rows[kept++] = rows[i];
    }
    qsort(rows, kept, sizeof(rows[0]), heaviest_first);
    for (; kept > JM_SEGMENT_PEERS_MAX; kept--)
        add_to_peer(&other, rows[kept - 1].count, rows[kept - 1].bytes);
    if (other.count > 0)
        rows[kept++] = other;
    records_add(records, JM_RECORD_PEERS, rows, sizeof(rows[0]), kept);
}

static bool decode_sync(const struct decoder *decoder,
                        const struct jm_segment_sync *sync, struct jm_sync *row)
{
    if (sync->count == 0 || sync->size >= JM_SEGMENT_SIZES
        || sync->call >= decoder->segment.header.call_count)
        return false;
    *row = (struct jm_sync){
        .name = decoder->call_names[sync->call],
        .comm_size = sync->comm_size,
        .min_bytes = min_bytes_of(sync->size),
        .count = sync->count,
        .time_s = decoder_at_most((double)sync->ticks * decoder->tick_s,
                                  decoder_run_s(decoder)),
        .least_s = (double)sync->least_ticks * decoder->tick_s,
    };
    return row->name != JM_NONE;
}

void decoder_add_syncs(const struct decoder *decoder, struct records *records)
{
    struct jm_sync rows[SYNCS_MAX];
    size_t count = 0;

    for (uint32_t i = 0; i < decoder->segment.header.thread_count; i++) {
        const struct jm_segment_sync *syncs = decoder->segment.traffic[i].syncs;

        for (unsigned j = 0; j < JM_SEGMENT_SYNCS_MAX && count < SYNCS_MAX; j++)
            count += decode_sync(decoder, &syncs[j], &rows[count]);
    }
    records_add(records, JM_RECORD_SYNCS, rows, sizeof(rows[0]), count);
}
