#include "pmpi/persistent.h"

#include "pmpi/abi.h"
#include "pmpi/traffic.h"

#define SLOT_BITS 13
/* An entry is at most this far from its first slot. A search goes on past free
 * slots, so that freeing one moves no other.
 */
#define REACH 32

/* MPI lets one thread at a time use a request, and so its entry. */
static struct entry {
    word handle; /* 0 if it is free */
    uint64_t bytes;
    int peer;
    bool is_message;
} entries[(1 << SLOT_BITS) + REACH];

static bool in_use;

static struct entry *find(word handle)
{
    struct entry *first = &entries[hash_bits(handle, SLOT_BITS)];

    for (struct entry *entry = first; entry < first + REACH; entry++) {
        if (__atomic_load_n(&entry->handle, __ATOMIC_RELAXED) == handle)
            return entry;
    }
    return NULL;
}

static struct entry *add(word handle)
{
    struct entry *first = &entries[hash_bits(handle, SLOT_BITS)];

    for (struct entry *entry = first; entry < first + REACH; entry++) {
        word none = 0;

        if (__atomic_compare_exchange_n(&entry->handle, &none, handle, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            return entry;
    }
    rank_set_flag(JM_RANK_TABLE_FULL);
    return NULL;
}

void persistent_remember(word request, uint64_t bytes, bool is_message,
                         int peer)
{
    struct entry *entry;

    persistent_forget(request);
    if (bytes == 0 && !is_message)
        return;
    __atomic_store_n(&in_use, true, __ATOMIC_RELAXED);
    entry = add(abi_handle_at(request, 0));
    if (!entry)
        return;
    entry->bytes = bytes;
    entry->peer = peer;
    entry->is_message = is_message;
}

void persistent_start(struct jm_counter_record *record, int count,
                      word requests)
{
    for (int i = 0; i < count; i++) {
        const struct entry *entry = find(abi_handle_at(requests, i));

        if (entry && entry->is_message)
            traffic_add_message(record, entry->peer, entry->bytes);
        else if (entry)
            call_add(record, &record->bytes, entry->bytes);
    }
}

void persistent_forget(word request)
{
    struct entry *entry;

    if (!request || !__atomic_load_n(&in_use, __ATOMIC_RELAXED))
        return;
    entry = find(abi_handle_at(request, 0));
    if (entry)
        __atomic_store_n(&entry->handle, 0, __ATOMIC_RELEASE);
}
