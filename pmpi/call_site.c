#include "pmpi/call_site.h"

#define TRIES_MAX 32

uint64_t call_site_slow_ticks;

/* A site that finds no room is left out, as the quick calls are. */
void call_site_add(unsigned call, word caller, uint64_t ticks)
{
    uint64_t key = (uint64_t)caller * JM_SEGMENT_CALLS_MAX + call;
    unsigned slot = hash_bits(caller, JM_SEGMENT_SITE_BITS);

    for (unsigned i = 0; i < TRIES_MAX; i++) {
        struct jm_segment_site *site =
            &rank_segment->sites[(slot + i) % COUNT_OF(rank_segment->sites)];
        uint64_t found = __atomic_load_n(&site->key, __ATOMIC_RELAXED);

        if (found == 0
            && __atomic_compare_exchange_n(&site->key, &found, key, false,
                                           __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            found = key;
        if (found == key) {
            __atomic_fetch_add(&site->ticks, ticks, __ATOMIC_RELAXED);
            return;
        }
    }
}
