/* On three ranks, repeats calls on communicators whose ranks are not the
 * world's, so often that they take their fast paths.
 */
#include <mpi.h>

#define ROUNDS 10
#define RANKS 3

static int out[4], in[4];

/* Each sends to the next in the communicator, whose first is the root. */
static void go_round(int key)
{
    MPI_Request request;
    MPI_Comm comm;
    int rank, next, previous;

    MPI_Comm_split(MPI_COMM_WORLD, 0, key, &comm);
    MPI_Comm_rank(comm, &rank);
    next = (rank + 1) % RANKS;
    previous = (rank + RANKS - 1) % RANKS;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Irecv(in, 1, MPI_INT, round % 2 ? previous : MPI_ANY_SOURCE, 0,
                  comm, &request);
        MPI_Send(out, 1, MPI_INT, next, 0, comm);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Sendrecv(out, 2, MPI_INT, next, 1, in, 2, MPI_INT, previous, 1,
                     comm, MPI_STATUS_IGNORE);
        MPI_Bcast(out, 4, MPI_INT, 0, comm);
    }
    MPI_Comm_free(&comm);
}

/* Rank 0 against the rest. */
static void go_across(int rank)
{
    MPI_Comm side, across;

    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, 0, &side);
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, rank == 0, 2, &across);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Bcast(out, 1, MPI_INT, rank == 0 ? MPI_ROOT : 0, across);
        MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, rank == 0 ? MPI_ROOT : 0,
                   across);
    }
}

int main(int argc, char **argv)
{
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    go_round(-rank);
    go_round((rank + 2) % RANKS); /* the handle comes back */
    go_across(rank);
    return MPI_Finalize();
}
