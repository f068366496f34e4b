/* Each rank fills so many MiB and works for one second of CPU time. Rank 0 then
 * makes the file "started", and all wait until there is a file "stop". The MPI
 * calls are one MPI_Barrier before the wait and one MPI_Allreduce after it.
 *
 * usage: holds_memory MIB
 */
#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096,
    POLL_US = 500000
};

int main(int argc, char **argv)
{
    size_t bytes = strtoul(argv[1], NULL, 10) << 20;
    volatile char *memory = malloc(bytes);
    int rank, sum;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t i = 0; i < bytes; i += PAGE_BYTES)
        memory[i] = 1;
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC;)
        ;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        close(creat("started", 0644));
    while (access("stop", F_OK) < 0)
        usleep(POLL_US);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    free((void *)memory);
    return 0;
}
