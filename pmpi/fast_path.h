/* Says on which communicators a call may take its fast path without more ado.
 *
 * The fast paths are enabled while MPI runs, if its ABI is known and the clock
 * is the cycle counter, so they check neither. On the world and its duplicates,
 * a rank is a world rank. On other communicators, peer_translate_fast() needs a
 * cached translation.
 *
 * Handles are compared as they arrive. If a register has garbage above a 32-bit
 * handle, the call only takes the slow path.
 */
#ifndef PMPI_FAST_PATH_H
#define PMPI_FAST_PATH_H

#include <stdbool.h>

#include "pmpi/call.h"

#define FAST_PATH_NO_WORLD UINTPTR_MAX
#define FAST_PATH_DUPLICATE_BITS 5

INTERNAL word fast_path_world;
/* The world or a duplicate: the one that the first thread used last. */
INTERNAL word fast_path_recent_comm;
INTERNAL int fast_path_own_rank;
/* Libraries work on duplicates of the world. This hash table holds their
 * handles with all bits inverted, so that an empty slot matches no handle.
 */
INTERNAL word fast_path_duplicates[1 << FAST_PATH_DUPLICATE_BITS];

/* Called once the segment has the rank's number, and when MPI has ended. */
void fast_path_enable(void);
void fast_path_disable(void);

/* After a duplication has succeeded, and before a communicator is freed. */
void fast_path_add_duplicate(word comm, word duplicate_address);
void fast_path_forget_duplicate(word comm_address);

ALWAYS_INLINE bool fast_path_is_enabled(void)
{
    return LIKELY(fast_path_world != FAST_PATH_NO_WORLD);
}

ALWAYS_INLINE word *fast_path_duplicate_slot(word comm)
{
    return &fast_path_duplicates[hash_bits(comm, FAST_PATH_DUPLICATE_BITS)];
}

ALWAYS_INLINE bool fast_path_covers(word comm)
{
    if (LIKELY(comm
               == __atomic_load_n(&fast_path_recent_comm, __ATOMIC_RELAXED)))
        return true;
    if (comm != fast_path_world
        && __atomic_load_n(fast_path_duplicate_slot(comm), __ATOMIC_RELAXED)
               != ~comm)
        return false;
    /* Threads with a duplicate each would fight over its cache line. */
    if (call_self.row == 0)
        __atomic_store_n(&fast_path_recent_comm, comm, __ATOMIC_RELAXED);
    return true;
}

#endif
