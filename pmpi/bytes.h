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

/* An array of counts: int, or MPI_Count in a large-count form. */
struct counts {
    word address;
    bool large;
};

/* The sizes of recent types. An entry is a handle with its size below it. */
#define BYTES_SIZE_BITS 16
#define BYTES_TYPE_SLOT_BITS 6
INTERNAL uint64_t bytes_type_sizes[1 << BYTES_TYPE_SLOT_BITS];

ALWAYS_INLINE uint64_t *bytes_type_slot(word type)
{
    return &bytes_type_sizes[hash_bits(type, BYTES_TYPE_SLOT_BITS)];
}

uint64_t bytes_ask_type_size(word type);

/* To be called before a type is freed, as its handle may come back. */
void bytes_forget_type(word type_address);

/* Works from recent types alone, so the arguments may be anything. */
ALWAYS_INLINE bool bytes_are_known(int64_t count, word type, uint64_t *bytes)
{
    uint64_t entry = __atomic_load_n(bytes_type_slot(type), __ATOMIC_RELAXED);

    *bytes = (uint64_t)count * (uint16_t)entry;
    COMPUTE_HERE(*bytes);
    return LIKELY(entry >> BYTES_SIZE_BITS == type);
}

ALWAYS_INLINE uint64_t bytes_block(int64_t count, word type)
{
    uint64_t bytes;

    if (count <= 0)
        return 0;
    if (bytes_are_known(count, abi_handle(type), &bytes))
        return bytes;
    return (uint64_t)count * bytes_ask_type_size(abi_handle(type));
}

/* MPI_PROC_NULL is negative in every ABI. So is MPI_ROOT, which only receives
 * in a reduction.
 */
ALWAYS_INLINE uint64_t bytes_message(int64_t count, word type, int to)
{
    return to < 0 ? 0 : bytes_block(count, type);
}

uint64_t bytes_partitions(int partitions, int64_t count, word type, int to);
uint64_t bytes_fetch(int64_t count, word type, int target, word op);

uint64_t bytes_bcast(int64_t count, word type, int root, word comm);
uint64_t bytes_scatter(int64_t count, word type, int root, word comm);
uint64_t bytes_scatterv(struct counts counts, word type, int root, word comm);

/* An allgather is a gather with any root. */
uint64_t bytes_gather(word sendbuf, int64_t sendcount, word sendtype,
                      int64_t recvcount, word recvtype, int root);
uint64_t bytes_gatherv(word sendbuf, int64_t sendcount, word sendtype,
                       struct counts recvcounts, word recvtype, int root,
                       word comm);

uint64_t bytes_alltoall(word sendbuf, int64_t sendcount, word sendtype,
                        int64_t recvcount, word recvtype, word comm);
uint64_t bytes_alltoallv(word sendbuf, struct counts sendcounts, word sendtype,
                         struct counts recvcounts, word recvtype, word comm);
uint64_t bytes_alltoallw(word sendbuf, struct counts sendcounts, word sendtypes,
                         struct counts recvcounts, word recvtypes, word comm);

uint64_t bytes_reduce_scatter(struct counts counts, word type, word comm);
uint64_t bytes_reduce_scatter_block(int64_t count, word type, word comm);

uint64_t bytes_neighbors(int64_t count, word type, word comm);
uint64_t bytes_neighborsv(struct counts counts, word type, word comm);
uint64_t bytes_neighborsw(struct counts counts, word types, word comm);

#endif
