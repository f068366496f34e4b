/* On three ranks, makes calls for each rule of pmpi/bytes.h, with garbage
 * wherever MPI ignores an argument. Prints "rank,call,count,bytes" as expected.
 */
#include <mpi.h>
#include <stdio.h>

#define RANKS 3
#define NO_TYPE MPI_DATATYPE_NULL
#define WORLD MPI_COMM_WORLD

static const int counts[RANKS] = {1, 2, 3};
static const int offsets[RANKS] = {0, 64, 128};
static int rank;
static int out[256];
static int in[256];

static void expect(const char *call, int count, int bytes)
{
    printf("%d,MPI_%s,%d,%d\n", rank, call, count, bytes);
    fflush(stdout);
}

static void point_to_point(void)
{
    int next = (rank + 1) % RANKS;
    MPI_Datatype strided;
    MPI_Request request;

    MPI_Type_vector(3, 2, 5, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Isend(out, 2, strided, next, 0, WORLD, &request);
    MPI_Type_free(&strided);
    MPI_Recv(in, 12, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect("Isend", 1, 48);
    expect("Recv", 1, 0);

    MPI_Send(out, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (MPI_Send(out, 5, NO_TYPE, next, 0, WORLD) == MPI_SUCCESS)
        MPI_Abort(WORLD, 1);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    expect("Send", 2, 0);
}

/* A freed type's or request's handle comes back for one of another size. */
static void reused_handles(void)
{
    MPI_Comm reversed;

    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    for (int length = 1; length <= 2; length++) {
        MPI_Request requests[2];
        MPI_Datatype type;

        MPI_Type_contiguous(100 * length, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Recv_init(in, 1, type, MPI_ANY_SOURCE, 1, reversed, &requests[0]);
        MPI_Send_init(out, 1, type, (RANKS - rank) % RANKS, 1, reversed,
                      &requests[1]);
        for (int i = 0; i < 2; i++) {
            MPI_Startall(2, requests);
            MPI_Waitall(2, requests, (MPI_Status[2]){0});
        }
        MPI_Request_free(&requests[0]);
        MPI_Request_free(&requests[1]);
        MPI_Type_free(&type);
    }
    MPI_Comm_free(&reversed);
    expect("Send_init", 2, 0);
    expect("Startall", 4, 2400);
}

static void rooted(void)
{
    int root = rank == 1;

    MPI_Bcast(out, 7, MPI_INT, 1, WORLD);
    expect("Bcast", 1, root ? 28 : 0);
    MPI_Scatter(out, root ? 2 : 99, root ? MPI_INT : NO_TYPE, in, 2, MPI_INT, 1,
                WORLD);
    expect("Scatter", 1, root ? 24 : 0);
    MPI_Scatterv(out, root ? counts : NULL, root ? offsets : NULL,
                 root ? MPI_INT : NO_TYPE, in, counts[rank], MPI_INT, 1, WORLD);
    expect("Scatterv", 1, root ? 24 : 0);
    if (root)
        MPI_Gatherv(MPI_IN_PLACE, 99, NO_TYPE, in, counts, offsets, MPI_INT, 1,
                    WORLD);
    else
        MPI_Gatherv(out, counts[rank], MPI_INT, NULL, NULL, NULL, NO_TYPE, 1,
                    WORLD);
    expect("Gatherv", 1, 4 * counts[rank]);
}

static void all_to_all(void)
{
    MPI_Datatype types[RANKS] = {MPI_CHAR, MPI_SHORT, MPI_DOUBLE};
    MPI_Datatype own_types[RANKS] = {types[rank], types[rank], types[rank]};
    int own_counts[RANKS] = {counts[rank], counts[rank], counts[rank]};
    int pairs[RANKS] = {2, 2, 2};

    MPI_Allgather(MPI_IN_PLACE, 99, NO_TYPE, in, 2, MPI_INT, WORLD);
    expect("Allgather", 1, 8);
    MPI_Allreduce(MPI_IN_PLACE, in, 3, MPI_INT, MPI_MAX, WORLD);
    expect("Allreduce", 1, 12);
    MPI_Alltoall(MPI_IN_PLACE, 99, NO_TYPE, in, 2, MPI_INT, WORLD);
    expect("Alltoall", 1, 24);
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, NO_TYPE, in, pairs, offsets,
                  MPI_INT, WORLD);
    expect("Alltoallv", 1, 24);
    MPI_Alltoallw(out, counts, offsets, types, in, own_counts, offsets,
                  own_types, WORLD);
    expect("Alltoallw", 1, 1 + 4 + 24);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_MAX, WORLD);
    expect("Reduce_scatter", 1, 24);
    MPI_Reduce_scatter_block(out, in, 4, MPI_INT, MPI_MAX, WORLD);
    expect("Reduce_scatter_block", 1, 48);
}

/* Between rank 0 and the two others. */
static void between_groups(void)
{
    int root = rank == 0 ? 0 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL;
    MPI_Comm group, both;
    MPI_Request request;

    MPI_Comm_split(WORLD, rank > 0, 0, &group);
    MPI_Intercomm_create(group, 0, WORLD, rank == 0, 0, &both);
    MPI_Ibcast(out, 5, MPI_INT, root, both, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect("Ibcast", 1, rank == 1 ? 20 : 0);
    MPI_Gather(out, 3, MPI_INT, in, 3, MPI_INT, root, both);
    expect("Gather", 1, rank == 0 ? 12 : 0);
    MPI_Comm_free(&both);
    MPI_Comm_free(&group);
}

static void neighbours(void)
{
    MPI_Datatype types[2] = {MPI_INT, MPI_INT};
    int others[2] = {(rank + 1) % RANKS, (rank + 2) % RANKS};
    int pairs[2] = {2, 2};
    MPI_Comm ring, line, graph;
    MPI_Request request;

    MPI_Cart_create(WORLD, 1, (int[]){RANKS}, (int[]){1}, 0, &ring);
    MPI_Neighbor_alltoall(out, 3, MPI_INT, in, 3, MPI_INT, ring);
    MPI_Cart_create(WORLD, 1, (int[]){RANKS}, (int[]){0}, 0, &line);
    MPI_Neighbor_alltoall(out, 5, MPI_INT, in, 5, MPI_INT, line);
    expect("Neighbor_alltoall", 2, 24 + (rank == 1 ? 40 : 20));
    MPI_Ineighbor_alltoallv(out, (int[]){1, 2}, offsets, MPI_INT, in,
                            (int[]){2, 1}, offsets, MPI_INT, line, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect("Ineighbor_alltoallv", 1,
           (rank > 0 ? 4 : 0) + (rank < RANKS - 1 ? 8 : 0));
    MPI_Graph_create(WORLD, RANKS, (int[]){2, 3, 4}, (int[]){1, 2, 0, 0}, 0,
                     &graph);
    MPI_Neighbor_alltoallv(out, pairs, offsets, MPI_INT, in, pairs, offsets,
                           MPI_INT, graph);
    expect("Neighbor_alltoallv", 1, rank == 0 ? 16 : 8);
    MPI_Dist_graph_create_adjacent(WORLD, 1, &others[1], pairs, 1, others,
                                   pairs, MPI_INFO_NULL, 0, &graph);
    MPI_Neighbor_alltoallw(out, pairs, (MPI_Aint[]){0}, types, in, pairs,
                           (MPI_Aint[]){0}, types, graph);
    expect("Neighbor_alltoallw", 1, 8);
}

static void one_sided(void)
{
    int next = (rank + 1) % RANKS;
    MPI_Win window;
    int *base;

    MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 3, MPI_INT, next, 0, 3, MPI_INT, window);
    MPI_Fetch_and_op(NULL, in, MPI_INT, next, 8, MPI_NO_OP, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    expect("Put", 1, 12);
    expect("Fetch_and_op", 1, 0);
}

static void files(void)
{
    MPI_File file;

    MPI_File_open(WORLD, "every_rule.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY,
                  MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, rank * 40, out, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    expect("File_write_at_all", 1, 40);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    point_to_point();
    reused_handles();
    rooted();
    all_to_all();
    between_groups();
    neighbours();
    one_sided();
    files();
    MPI_Finalize();
    return 0;
}
