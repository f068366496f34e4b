/* A second preloaded profiler, which goes straight to PMPI. */
#include <mpi.h>
#include <stdio.h>

int MPI_Barrier(MPI_Comm comm)
{
    puts("other tool saw MPI_Barrier");
    fflush(stdout);
    return PMPI_Barrier(comm);
}
