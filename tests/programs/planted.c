/* An MPI program with one fault planted in the phase solve/work of one rank.
 *
 * usage: planted FAULT [RANK [FACTOR [MILLISECONDS]]]
 *
 *   none   every rank works for MILLISECONDS of CPU time
 *   work   RANK works FACTOR times as long
 *   sleep  RANK takes FACTOR times as long, asleep for the difference
 *   hang   RANK stops before an MPI_Allreduce
 *   chain  RANK stops before it passes a message on round a ring
 *   endless  as none, but until it is killed
 *   crash  RANK dies of a segmentation fault
 *
 * RANK creates the file "stopped" when it stops or, if endless, would have.
 */
#include <joulemark.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    ITERATIONS = 20,
    FATAL_ITERATION = 2
};

static const char *fault;
static int rank, ranks, culprit;

static int is(const char *name)
{
    return strcmp(fault, name) == 0;
}

static double cpu_s(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void work(double duration_s)
{
    for (double end_s = cpu_s() + duration_s; cpu_s() < end_s;)
        continue;
}

static void pass_round_ring(void)
{
    int token = 0, left = (rank + ranks - 1) % ranks;

    if (rank > 0)
        MPI_Recv(&token, 1, MPI_INT, left, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Send(&token, 1, MPI_INT, (rank + 1) % ranks, 0, MPI_COMM_WORLD);
    if (rank == 0)
        MPI_Recv(&token, 1, MPI_INT, left, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

static void misbehave(int iteration, double extra_s)
{
    FILE *sign;

    if (is("work"))
        work(extra_s);
    if (is("sleep"))
        usleep((useconds_t)(extra_s * 1e6));
    if (iteration < FATAL_ITERATION)
        return;
    if (is("crash"))
        raise(SIGSEGV);
    if (!is("hang") && !is("chain") && !is("endless"))
        return;
    sign = fopen("stopped", "w");
    if (sign)
        fclose(sign);
    while (!is("endless"))
        pause();
}

int main(int argc, char **argv)
{
    double factor = argc > 3 ? strtod(argv[3], NULL) : 2;
    double slice_s =
        (argc > 4 ? strtod(argv[4], NULL) : 500) / 1e3 / ITERATIONS;

    fault = argc > 1 ? argv[1] : "none";
    culprit = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    joulemark_phase_begin("solve");
    for (int i = 0; i < ITERATIONS || is("endless"); i++) {
        double sum = 1;

        joulemark_phase_begin("work");
        work(slice_s);
        if (rank == culprit)
            misbehave(i, (factor - 1) * slice_s);
        joulemark_phase_end("work");
        if (is("chain"))
            pass_round_ring();
        else
            MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM,
                          MPI_COMM_WORLD);
    }
    joulemark_phase_end("solve");
    MPI_Finalize();
    return EXIT_SUCCESS;
}
