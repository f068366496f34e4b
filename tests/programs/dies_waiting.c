/* Rank 0 is killed in phase "solve/halo" while it waits for rank 1, which it
 * knows as rank 0 of a reversed communicator.
 */
#include <joulemark.h>
#include <mpi.h>
#include <signal.h>
#include <unistd.h>

/* Runs inside the call, so the rank is sure to die there. */
static void die(MPI_Comm *comm, int *error, ...)
{
    (void)comm;
    (void)error;
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    MPI_Errhandler handler;
    MPI_Comm reversed;
    int data[2] = {0};
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Comm_create_errhandler(die, &handler);
    MPI_Comm_set_errhandler(reversed, handler);
    joulemark_phase_begin("solve");
    if (rank == 0) {
        joulemark_phase_begin("halo");
        MPI_Recv(data, 1, MPI_INT, 0, 0, reversed, MPI_STATUS_IGNORE);
    } else {
        MPI_Send(data, 2, MPI_INT, 1, 0, reversed); /* too long */
    }
    pause();
    return 0;
}
