/* Whether a hot call may take its plain case, which asks neither whether the
 * ABI is known nor whether the clock is the cycle counter, and takes each rank
 * for a world rank. Handles are compared as they come: where garbage is above
 * one, the call only goes the longer way.
 */
#ifndef PMPI_PLAIN_H
#define PMPI_PLAIN_H

#include <stdbool.h>

#include "pmpi/call.h"

#define PLAIN_NO_WORLD UINTPTR_MAX
#define PLAIN_COPY_BITS 5

INTERNAL word plain_world;
/* The world or a duplicate: the one that the first thread used last. */
INTERNAL word plain_recent;
INTERNAL int plain_own_rank;
/* Libraries work on duplicates of the world. These are their complements. */
INTERNAL word plain_copies[1 << PLAIN_COPY_BITS];

/* Once the segment shows the rank, and when MPI has ended. */
void plain_begin(void);
void plain_end(void);

/* After a duplication has succeeded, and before a communicator is freed. */
void plain_note_copy(word comm, word copy_address);
void plain_forget_copy(word comm_address);

HOT bool plain_is_open(void)
{
    return LIKELY(plain_world != PLAIN_NO_WORLD);
}

HOT word *plain_copy_slot(word comm)
{
    return &plain_copies[hash_bits(comm, PLAIN_COPY_BITS)];
}

HOT bool plain_is_open_on(word comm)
{
    if (LIKELY(comm == __atomic_load_n(&plain_recent, __ATOMIC_RELAXED)))
        return true;
    if (comm != plain_world
        && __atomic_load_n(plain_copy_slot(comm), __ATOMIC_RELAXED) != ~comm)
        return false;
    /* Threads with a duplicate each would fight over its cache line. */
    if (call_self.row == 0)
        __atomic_store_n(&plain_recent, comm, __ATOMIC_RELAXED);
    return true;
}

#endif
