/* Fills its shared segment with phases, calls and peers, and then computes
 * without MPI, so that a small machine can hold many ranks.
 *
 * usage: busy_rank READY END
 *
 * Rank 0 makes the file READY. All ranks end once the file END is there.
 */
#include <fcntl.h>
#include <joulemark.h>
#include <math.h>
#include <mpi.h>
#include <unistd.h>

enum {
    ROUNDS = 4
};

static void work_round(int rank, int ranks)
{
    double mine = rank;
    double theirs;

    joulemark_phase_begin("halo");
    MPI_Sendrecv(&mine, 1, MPI_DOUBLE, (rank + 1) % ranks, 0, &theirs, 1,
                 MPI_DOUBLE, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    joulemark_phase_end("halo");
    joulemark_phase_begin("reduce");
    MPI_Allreduce(&mine, &theirs, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    joulemark_phase_end("reduce");
}

static volatile double sink;

/* The samples fall in several functions of two files. */
static void compute(void)
{
    joulemark_phase_begin("compute");
    for (int i = 1; i < 1000000; i++)
        sink = sin(i) + log(i) + erf(sink) + cbrt(i);
    joulemark_phase_end("compute");
}

int main(int argc, char **argv)
{
    int rank, ranks;

    if (argc != 3)
        return 2;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int round = 0; round < ROUNDS; round++)
        work_round(rank, ranks);
    if (rank == 0)
        close(creat(argv[1], 0644));
    while (access(argv[2], F_OK) != 0)
        compute();
    MPI_Finalize();
    return 0;
}
