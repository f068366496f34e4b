// Marks no phase. Rank 1 is late for each barrier, and a failed call ends in an
// exception.
#include <mpi.h>
#include <unistd.h>

namespace heat {

struct Grid {
    int rank;

    void relax(unsigned late_us)
    {
        MPI_Send(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
        if (rank == 1)
            usleep(late_us);
        MPI_Barrier(MPI_COMM_WORLD);
    }

    // Neither a collective of some ranks nor one with a root ends a phase.
    template <typename Number> Number residual(MPI_Comm copy)
    {
        Number value = 1;

        MPI_Barrier(MPI_COMM_SELF);
        MPI_Bcast(&value, 1, MPI_DOUBLE, 0, copy);
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, copy);
        return value;
    }
};

} // namespace heat

static void raise_error(MPI_Comm *, int *code, ...)
{
    throw *code;
}

int main(int argc, char **argv)
{
    MPI_Errhandler handler;
    heat::Grid grid;
    MPI_Comm copy;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &grid.rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_create_errhandler(raise_error, &handler);
    MPI_Comm_set_errhandler(copy, handler);
    try {
        MPI_Ssend(&grid, -1, MPI_INT, MPI_PROC_NULL, 0, copy);
    } catch (int) {
        MPI_Ssend(&grid, 1, MPI_INT, MPI_PROC_NULL, 0, copy);
    }
    for (int step = 0; step < 4; step++) {
        grid.relax(250000);
        grid.residual<double>(copy);
    }
    MPI_Finalize();
}
