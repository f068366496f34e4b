/* Turns a rank in any communicator into a world rank. */
#ifndef PMPI_PEER_H
#define PMPI_PEER_H

#include "jm/record.h"
#include "pmpi/abi.h"
#include "pmpi/fast_path.h"

/* A thread's translations come in sets, so that two peers which collide do not
 * evict each other.
 */
#define PEER_SET_BITS 5
#define PEER_WAYS 4

enum peer_scope {
    PEER_IN_COMM,
    PEER_IN_WINDOW,
};

struct peer_translation {
    word handle;
    int rank;
    int world_rank;
};

struct peer_cache {
    uint64_t generation; /* it holds nothing unless that is peer_generation */
    struct peer_translation sets[1 << PEER_SET_BITS][PEER_WAYS];
};

/* By the thread's row. The last is for threads without one, and stays empty. */
INTERNAL struct peer_cache peer_caches[CALL_NO_ROW + 1];
INTERNAL uint64_t peer_generation;

int peer_look_up(enum peer_scope scope, word handle, int rank);

/* To be called before a communicator or a window is freed, and when MPI has
 * ended, as handles may come back.
 */
void peer_forget_all(void);

ALWAYS_INLINE struct peer_translation *peer_set(struct peer_cache *cache,
                                                word handle, int rank)
{
    return cache->sets[hash_bits(handle + (word)rank, PEER_SET_BITS)];
}

/* Sets the world rank if that needs no query to MPI, and returns whether the
 * call may take its fast path. Any negative world rank means none. Outside the
 * world and its duplicates, only the newest translation of a set is looked at.
 */
ALWAYS_INLINE bool peer_translate_fast(word comm, int rank, int *world_rank)
{
    const struct peer_translation *newest;
    struct peer_cache *cache;

    *world_rank = rank;
    if (fast_path_covers(comm))
        return true;
    cache = &peer_caches[call_self.row];
    newest = peer_set(cache, comm, rank);
    *world_rank = newest->world_rank;
    return fast_path_is_enabled() && newest->handle == comm
           && newest->rank == rank
           && cache->generation
                  == __atomic_load_n(&peer_generation, __ATOMIC_RELAXED);
}

/* Whether its ranks are known to be the world's. */
ALWAYS_INLINE bool peer_is_in_world(word comm)
{
    return fast_path_covers(comm)
           || (abi.known && abi_handle(comm) == abi.is.comm_world);
}

/* Returns JM_NONE for a wildcard, MPI_PROC_NULL or another world's process.
 * Only between call_enter() and call_leave().
 */
ALWAYS_INLINE int peer_world_rank(word comm, int rank)
{
    if (rank < 0 || !abi.known)
        return JM_NONE;
    if (peer_is_in_world(comm))
        return rank;
    return peer_look_up(PEER_IN_COMM, abi_handle(comm), rank);
}

/* As peer_world_rank(), but with no time to ask MPI. Any negative is none. */
ALWAYS_INLINE int peer_if_in_world(word comm, int rank)
{
    return peer_is_in_world(comm) ? rank : JM_NONE;
}

/* Only after a call on the window has succeeded. */
ALWAYS_INLINE int peer_in_window(word window, int rank)
{
    return peer_look_up(PEER_IN_WINDOW, abi_handle(window), rank);
}

#endif
