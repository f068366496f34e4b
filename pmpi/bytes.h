/* How many bytes a call sent: the rules that calls.txt names.
 *
 * That is the data which this rank puts in, whatever route MPI gives it, and
 * the same with MPI_IN_PLACE as without. The rules are for calls that have
 * succeeded under a known ABI. None looks at an argument that MPI ignores on
 * this rank, since that may be garbage.
 */
#ifndef PMPI_BYTES_H
#define PMPI_BYTES_H

#include "pmpi/abi.h"

HOT uint64_t bytes_block(int64_t count, word type)
{
    int64_t size;

    if (count <= 0 || abi.mpi.type_size(type, &size) != 0 || size < 0)
        return 0;
    return (uint64_t)count * (uint64_t)size;
}

/* MPI_PROC_NULL is negative in every ABI. So is MPI_ROOT, which only receives
 * in a reduction.
 */
HOT uint64_t bytes_message(int64_t count, word type, int to)
{
    return to < 0 ? 0 : bytes_block(count, type);
}

uint64_t bytes_fetch(int64_t count, word type, int target, word op);

uint64_t bytes_bcast(int64_t count, word type, int root, word comm);
uint64_t bytes_scatter(int64_t count, word type, int root, word comm);
uint64_t bytes_scatterv(const int *counts, word type, int root, word comm);

/* An allgather is a gather with any root. */
uint64_t bytes_gather(word sendbuf, int64_t sendcount, word sendtype,
                      int64_t recvcount, word recvtype, int root);
uint64_t bytes_gatherv(word sendbuf, int64_t sendcount, word sendtype,
                       const int *recvcounts, word recvtype, int root,
                       word comm);

uint64_t bytes_alltoall(word sendbuf, int64_t sendcount, word sendtype,
                        int64_t recvcount, word recvtype, word comm);
uint64_t bytes_alltoallv(word sendbuf, const int *sendcounts, word sendtype,
                         const int *recvcounts, word recvtype, word comm);
uint64_t bytes_alltoallw(word sendbuf, const int *sendcounts,
                         const void *sendtypes, const int *recvcounts,
                         const void *recvtypes, word comm);

uint64_t bytes_reduce_scatter(const int *counts, word type, word comm);
uint64_t bytes_reduce_scatter_block(int64_t count, word type, word comm);

uint64_t bytes_neighbors(int64_t count, word type, word comm);
uint64_t bytes_neighborsv(const int *counts, word type, word comm);
uint64_t bytes_neighborsw(const int *counts, const void *types, word comm);

#endif
