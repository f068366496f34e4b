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
    return argc == 1 ? MPI_Finalize() : 0;
}
