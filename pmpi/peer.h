/* Turns a rank in any communicator into a world rank. */
#ifndef PMPI_PEER_H
#define PMPI_PEER_H

#include "jm/record.h"
#include "pmpi/abi.h"
#include "pmpi/plain.h"

enum peer_scope {
    PEER_IN_COMM,
    PEER_IN_WINDOW,
};

int peer_look_up(enum peer_scope scope, word handle, int rank);

/* To be called before a communicator or a window is freed, as its handle may
 * come back.
 */
void peer_forget_all(void);

/* Whether its ranks are known to be the world's. */
HOT bool peer_is_in_world(word comm)
{
    return plain_is_open_on(comm)
           || (abi.known && abi_handle(comm) == abi.is.comm_world);
}

/* Returns JM_NONE for a wildcard, MPI_PROC_NULL or another world's process.
 * Only between call_enter() and call_leave().
 */
HOT int peer_world_rank(word comm, int rank)
{
    if (rank < 0 || !abi.known)
        return JM_NONE;
    if (peer_is_in_world(comm))
        return rank;
    return peer_look_up(PEER_IN_COMM, abi_handle(comm), rank);
}

/* As peer_world_rank(), but with no time to ask MPI. Any negative is none. */
HOT int peer_if_in_world(word comm, int rank)
{
    return peer_is_in_world(comm) ? rank : JM_NONE;
}

/* Only after a call on the window has succeeded. */
HOT int peer_in_window(word window, int rank)
{
    return peer_look_up(PEER_IN_WINDOW, abi_handle(window), rank);
}

#endif
