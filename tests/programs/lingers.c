/* An MPI program that lives long enough to be sampled after MPI_Init. With an
 * argument it never starts MPI.
 */
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc == 1)
        MPI_Init(&argc, &argv);
    sleep(3);
    if (argc > 1)
        return 0;
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
