/* An error handler throws out of a call in its fast path. */
#include <mpi.h>

static void give_up(MPI_Comm *, int *error, ...)
{
    throw *error;
}

int main(int argc, char **argv)
{
    MPI_Errhandler handler;
    int in = 0, out = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_create_errhandler(give_up, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    for (int i = 0; i < 10; i++) {
        try {
            MPI_Bcast(&in, 1, MPI_INT, i == 5 ? 99 : 0, MPI_COMM_WORLD);
        } catch (int) {
            in++;
        }
        MPI_Allreduce(&in, &out, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return out != 1;
}
