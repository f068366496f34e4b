/* Spends known amounts of CPU time in functions, phases and threads, or fails
 * at a known line. The suite finds such a line by the comment at its end.
 *
 * usage: hot_spots functions|even|half
 *        hot_spots threads PARALLEL_REGIONS
 *        hot_spots segfault|abort|handled|deadlock|polls
 *        hot_spots serial SECONDS
 */
#include <mpi.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#ifdef _OPENMP
#include <omp.h>
#endif

static volatile double sink;
static int *volatile nowhere;
static sigjmp_buf recovery;

static double cpu_s(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#define BURNER(name, term)                                                     \
    __attribute__((noinline)) static void name(double time_s)                  \
    {                                                                          \
        double sum = 0;                                                        \
                                                                               \
        for (double end_s = cpu_s() + time_s; cpu_s() < end_s;)                \
            for (int i = 0; i < 100000; i++)                                   \
                sum += (term);                                                 \
        sink = sum;                                                            \
    }
BURNER(heavy, 0.5)
BURNER(light, 0.25)

static void run_functions(int rank)
{
    for (int i = 0; i < 20; i++) {
        heavy(rank == 1 ? 0.075 : 0.025);
        MPI_Barrier(MPI_COMM_WORLD); /* the first barrier */
        light(0.025);
        MPI_Allreduce(MPI_IN_PLACE, &rank, 0, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
}

static void run_threads(double second_thread_s, int region_count)
{
#ifdef _OPENMP
    const double total_s[] = {1.2, second_thread_s};
    double done_s[] = {0, 0};

    for (int i = 1; i <= region_count; i++) {
#pragma omp parallel num_threads(2)
        {
            int thread = omp_get_thread_num();
            double start_s = cpu_s();

            heavy(total_s[thread] * i / region_count - done_s[thread]);
            done_s[thread] += cpu_s() - start_s;
        }
    }
#else
    (void)second_thread_s;
    (void)region_count;
#endif
}

static void recover(int number)
{
    siglongjmp(recovery, number);
}

__attribute__((noinline)) static void fail(const char *how)
{
    if (strcmp(how, "abort") == 0)
        abort();  /* the abort */
    *nowhere = 1; /* the segfault */
}

static void wait_for_ever(int rank, int polls)
{
    int flag = 0;

    while (rank == 1) /* NOLINT(bugprone-infinite-loop): the planted hang */
        pause();      /* the culprit */
    while (polls && !flag)
        MPI_Iprobe(1, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, NULL); /* the wait */
}

/* Ranks 2 and 3 exchange messages for 7 seconds, while the others wait. */
static void run_half(int rank)
{
    puts("started");
    fflush(stdout);
    for (int i = 0; rank >= 2 && i < 70; i++) {
        usleep(100000);
        MPI_Sendrecv(NULL, 0, MPI_INT, rank ^ 1, 0, NULL, 0, MPI_INT, rank ^ 1,
                     0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    const char *mode = argv[1];
    int rank;

    if (strcmp(mode, "handled") == 0)
        signal(SIGSEGV, recover);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(mode, "functions") == 0) {
        run_functions(rank);
    } else if (strcmp(mode, "threads") == 0) {
        run_threads(0.3, (int)strtol(argv[2], NULL, 10));
    } else if (strcmp(mode, "even") == 0) {
        run_threads(1.2, 10);
    } else if (strcmp(mode, "deadlock") == 0 || strcmp(mode, "polls") == 0) {
        wait_for_ever(rank, strcmp(mode, "polls") == 0);
    } else if (strcmp(mode, "half") == 0) {
        run_half(rank);
    } else if (strcmp(mode, "serial") == 0) {
        for (int i = 0; i < 2; i++) {
            if (rank == 0)
                usleep((useconds_t)(1e6 * strtod(argv[2], NULL)));
            MPI_Barrier(MPI_COMM_WORLD);
        }
    } else if (sigsetjmp(recovery, 1) == 0) {
        fail(mode); /* the call */
    } else {
        puts("recovered");
    }
    return MPI_Finalize();
}
