/* After two barriers, ends in the way that its argument names. */
#include <mpi.h>
#include <signal.h>
#include <string.h>

static void take_step(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int i = 0; i < 2; i++)
        take_step();
    if (strcmp(argv[1], "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 3);
    return raise(SIGTERM);
}
