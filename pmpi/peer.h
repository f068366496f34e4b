/* Turns a rank in any communicator into a world rank. */
#ifndef PMPI_PEER_H
#define PMPI_PEER_H

#include "jm/record.h"
#include "pmpi/abi.h"

int peer_look_up(word comm, int rank);

/* To be called before a communicator is freed, as its handle may come back. */
void peer_forget_all(void);

/* Returns JM_NONE for a wildcard, MPI_PROC_NULL or another world's process.
 * Only between call_enter() and call_leave().
 */
HOT int peer_world_rank(word comm, int rank)
{
    if (rank < 0 || !abi.known)
        return JM_NONE;
    if (abi_handle(comm) == abi.is.comm_world)
        return rank;
    return peer_look_up(abi_handle(comm), rank);
}

#endif
