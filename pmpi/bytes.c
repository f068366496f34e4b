#include "pmpi/bytes.h"

uint64_t bytes_type_sizes[1 << BYTES_TYPE_SLOT_BITS];

uint64_t bytes_ask_type_size(word type)
{
    int64_t size;

    if (abi.mpi.type_size(type, &size) != 0 || size < 0)
        return 0;
    if (size >> BYTES_SIZE_BITS == 0 && type >> (64 - BYTES_SIZE_BITS) == 0)
        __atomic_store_n(bytes_type_slot(type),
                         type << BYTES_SIZE_BITS | (uint64_t)size,
                         __ATOMIC_RELAXED);
    return (uint64_t)size;
}

void bytes_forget_type(word type_address)
{
    if (abi.known && type_address)
        __atomic_store_n(bytes_type_slot(abi_handle_at(type_address, 0)), 0,
                         __ATOMIC_RELAXED);
}

static int64_t count_at(struct counts counts, int index)
{
    return counts.large ? ((const int64_t *)counts.address)[index]
                        : ((const int *)counts.address)[index];
}

static int ask(int (*query)(word, int *), word comm)
{
    int answer = 0;

    query(comm, &answer);
    return answer;
}

static int receiver_count(word comm)
{
    bool is_inter = ask(abi.mpi.comm_test_inter, comm);

    return ask(is_inter ? abi.mpi.comm_remote_size : abi.mpi.comm_size, comm);
}

struct neighbors {
    word comm;
    int count;
    bool in_grid;
};

static struct neighbors find_neighbors(word comm)
{
    int kind = ask(abi.mpi.topo_test, comm);
    struct neighbors found = {comm, 0, kind == abi.is.cartesian};
    int in;
    int weighted;

    if (found.in_grid)
        found.count = 2 * ask(abi.mpi.cartdim_get, comm);
    else if (kind == abi.is.graph)
        abi.mpi.graph_neighbors_count(comm, ask(abi.mpi.comm_rank, comm),
                                      &found.count);
    else
        abi.mpi.dist_graph_neighbors_count(comm, &in, &found.count, &weighted);
    return found;
}

/* Past the edge of a grid that is not periodic lies MPI_PROC_NULL. */
static bool receives(struct neighbors neighbors, int index)
{
    int ranks[2] = {0};

    if (neighbors.in_grid)
        abi.mpi.cart_shift(neighbors.comm, index / 2, 1, &ranks[0], &ranks[1]);
    return ranks[index % 2] >= 0;
}

static bool is_root(int root, word comm)
{
    if (root < 0)
        return root == abi.is.root;
    return root == ask(abi.mpi.comm_rank, comm)
           && !ask(abi.mpi.comm_test_inter, comm);
}

static uint64_t blocks(struct counts counts, word type, int length)
{
    int64_t count = 0;

    for (int i = 0; i < length; i++)
        count += count_at(counts, i);
    return bytes_block(count, type);
}

static uint64_t typed_blocks(struct counts counts, word types, int length)
{
    uint64_t bytes = 0;

    for (int i = 0; i < length; i++) {
        if (count_at(counts, i) > 0)
            bytes += bytes_block(count_at(counts, i), abi_handle_at(types, i));
    }
    return bytes;
}

uint64_t bytes_partitions(int partitions, int64_t count, word type, int to)
{
    return bytes_message(partitions * count, type, to);
}

uint64_t bytes_fetch(int64_t count, word type, int target, word op)
{
    if (abi_handle(op) == abi.is.no_op)
        return 0;
    return bytes_message(count, type, target);
}

uint64_t bytes_bcast(int64_t count, word type, int root, word comm)
{
    return is_root(root, comm) ? bytes_block(count, type) : 0;
}

uint64_t bytes_scatter(int64_t count, word type, int root, word comm)
{
    if (!is_root(root, comm))
        return 0;
    return bytes_block(count * receiver_count(comm), type);
}

uint64_t bytes_scatterv(struct counts counts, word type, int root, word comm)
{
    return is_root(root, comm) ? blocks(counts, type, receiver_count(comm)) : 0;
}

uint64_t bytes_gather(word sendbuf, int64_t sendcount, word sendtype,
                      int64_t recvcount, word recvtype, int root)
{
    if (sendbuf == abi.is.in_place)
        return bytes_message(recvcount, recvtype, root);
    return bytes_message(sendcount, sendtype, root);
}

uint64_t bytes_gatherv(word sendbuf, int64_t sendcount, word sendtype,
                       struct counts recvcounts, word recvtype, int root,
                       word comm)
{
    if (root < 0)
        return 0;
    if (sendbuf == abi.is.in_place)
        return bytes_block(count_at(recvcounts, ask(abi.mpi.comm_rank, comm)),
                           recvtype);
    return bytes_block(sendcount, sendtype);
}

uint64_t bytes_alltoall(word sendbuf, int64_t sendcount, word sendtype,
                        int64_t recvcount, word recvtype, word comm)
{
    if (sendbuf == abi.is.in_place)
        return bytes_block(recvcount * receiver_count(comm), recvtype);
    return bytes_block(sendcount * receiver_count(comm), sendtype);
}

uint64_t bytes_alltoallv(word sendbuf, struct counts sendcounts, word sendtype,
                         struct counts recvcounts, word recvtype, word comm)
{
    if (sendbuf == abi.is.in_place)
        return blocks(recvcounts, recvtype, receiver_count(comm));
    return blocks(sendcounts, sendtype, receiver_count(comm));
}

uint64_t bytes_alltoallw(word sendbuf, struct counts sendcounts, word sendtypes,
                         struct counts recvcounts, word recvtypes, word comm)
{
    if (sendbuf == abi.is.in_place)
        return typed_blocks(recvcounts, recvtypes, receiver_count(comm));
    return typed_blocks(sendcounts, sendtypes, receiver_count(comm));
}

uint64_t bytes_reduce_scatter(struct counts counts, word type, word comm)
{
    return blocks(counts, type, ask(abi.mpi.comm_size, comm));
}

uint64_t bytes_reduce_scatter_block(int64_t count, word type, word comm)
{
    return bytes_block(count * ask(abi.mpi.comm_size, comm), type);
}

uint64_t bytes_neighbors(int64_t count, word type, word comm)
{
    struct neighbors neighbors = find_neighbors(comm);
    int64_t total = 0;

    for (int i = 0; i < neighbors.count; i++)
        total += receives(neighbors, i) ? count : 0;
    return bytes_block(total, type);
}

uint64_t bytes_neighborsv(struct counts counts, word type, word comm)
{
    struct neighbors neighbors = find_neighbors(comm);
    int64_t total = 0;

    for (int i = 0; i < neighbors.count; i++)
        total += receives(neighbors, i) ? count_at(counts, i) : 0;
    return bytes_block(total, type);
}

uint64_t bytes_neighborsw(struct counts counts, word types, word comm)
{
    struct neighbors neighbors = find_neighbors(comm);
    uint64_t bytes = 0;

    for (int i = 0; i < neighbors.count; i++)
        if (count_at(counts, i) > 0 && receives(neighbors, i))
            bytes += bytes_block(count_at(counts, i), abi_handle_at(types, i));
    return bytes;
}
