/* Prints "WORK TOOL FLOOR": the nanoseconds that the preloaded tool, and
 * ./floor.so, add to each kind of call. That is the quickest batch through
 * each, less the quickest straight into Open MPI; the three take turns. With an
 * argument, prints what some polls took when fully timed.
 */
#include <dlfcn.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jm/segment.h"

#define WORLD MPI_COMM_WORLD
#define BATCH 1024
#define BATCHES 150
#define PENDING 4096

struct mpi {
    __typeof__(MPI_Send) *send;
    __typeof__(MPI_Recv) *recv;
    __typeof__(MPI_Iprobe) *iprobe;
    __typeof__(MPI_Test) *test;
    __typeof__(MPI_Testany) *testany;
    __typeof__(MPI_Allreduce) *allreduce;
    __typeof__(MPI_Bcast) *bcast;
    void (*begin)(const char *);
    void (*end)(const char *);
};

static MPI_Request pending[PENDING];
static MPI_Comm duplicate, split;
static double data, sum;
static int flag, which;

static struct mpi look_up(void *mpi, void *phases)
{
    return (struct mpi){
        dlsym(mpi, "MPI_Send"),
        dlsym(mpi, "MPI_Recv"),
        dlsym(mpi, "MPI_Iprobe"),
        dlsym(mpi, "MPI_Test"),
        dlsym(mpi, "MPI_Testany"),
        dlsym(mpi, "MPI_Allreduce"),
        dlsym(mpi, "MPI_Bcast"),
        dlsym(phases, "joulemark_phase_begin"),
        dlsym(phases, "joulemark_phase_end"),
    };
}

static void iprobe(const struct mpi *mpi)
{
    mpi->iprobe(0, 2, WORLD, &flag, MPI_STATUS_IGNORE);
}

static void test(const struct mpi *mpi)
{
    mpi->test(pending, &flag, MPI_STATUS_IGNORE);
}

/* EZTrace reads the array at MPI_UNDEFINED, which is harmless on the stack. */
static void testany(const struct mpi *mpi)
{
    MPI_Request request = pending[0];

    mpi->testany(1, &request, &which, &flag, MPI_STATUS_IGNORE);
}

static void send_nowhere(const struct mpi *mpi)
{
    mpi->send(&data, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, WORLD);
}

static void send_and_receive_on(const struct mpi *mpi, MPI_Comm comm)
{
    mpi->send(&data, 1, MPI_DOUBLE, 0, 0, comm);
    mpi->recv(&data, 1, MPI_DOUBLE, 0, 0, comm, MPI_STATUS_IGNORE);
}

static void send_and_receive(const struct mpi *mpi)
{
    send_and_receive_on(mpi, WORLD);
}

static void send_and_receive_on_duplicate(const struct mpi *mpi)
{
    send_and_receive_on(mpi, duplicate);
}

static void send_and_receive_on_split(const struct mpi *mpi)
{
    send_and_receive_on(mpi, split);
}

static void bcast(const struct mpi *mpi)
{
    mpi->bcast(&data, 1, MPI_DOUBLE, 0, WORLD);
}

static void allreduce(const struct mpi *mpi)
{
    mpi->allreduce(&data, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD);
}

/* Two places, so that each call ends another phase than the one before. */
static void allreduce_twice(const struct mpi *mpi)
{
    allreduce(mpi);
    mpi->allreduce(&sum, &data, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    flag = 0; /* or this call would be a jump */
}

static void iterate(const struct mpi *mpi)
{
    send_and_receive(mpi);
    allreduce(mpi);
}

static void mark_phase(const struct mpi *mpi)
{
    mpi->begin("exchange");
    mpi->end("exchange");
}

static double batch_ns(void (*work)(const struct mpi *), const struct mpi *mpi)
{
    uint64_t start_ns = jm_segment_monotonic_ns();

    for (int i = 0; i < BATCH; i++)
        work(mpi);
    return (double)(jm_segment_monotonic_ns() - start_ns) / BATCH;
}

static void measure(const char *name, void (*work)(const struct mpi *))
{
    struct mpi tool = look_up(RTLD_DEFAULT, RTLD_DEFAULT);
    struct mpi bare = look_up(dlopen("libmpi.so.40", RTLD_LAZY),
                              dlopen("libjoulemark.so.0", RTLD_LAZY));
    /* Bound deeply, it reaches MPI and not the tool. */
    struct mpi least = look_up(dlopen("./floor.so", RTLD_NOW | RTLD_DEEPBIND),
                               dlopen("libjoulemark.so.0", RTLD_LAZY));
    double tool_ns = INFINITY, floor_ns = INFINITY, bare_ns = INFINITY;

    for (int i = 0; i < BATCHES; i++) {
        tool_ns = fmin(tool_ns, batch_ns(work, &tool));
        floor_ns = fmin(floor_ns, batch_ns(work, &least));
        bare_ns = fmin(bare_ns, batch_ns(work, &bare));
    }
    printf("%s %.2f %.2f\n", name, tool_ns - bare_ns, floor_ns - bare_ns);
}

/* Their cost has a rhythm, which a sample must not fall in with. */
static void time_all_polls(void)
{
    uint64_t start_ns, polls_ns = 0, clock_ns = 0;

    for (int i = 1; i < PENDING; i++)
        MPI_Irecv(&data, 1, MPI_DOUBLE, 0, 1, WORLD, &pending[i]);
    for (int i = 0; i < 2000000; i++) {
        start_ns = jm_segment_monotonic_ns();
        MPI_Testany(i % 8 ? 256 : PENDING, pending, &which, &flag,
                    MPI_STATUS_IGNORE);
        polls_ns += jm_segment_monotonic_ns() - start_ns;
        start_ns = jm_segment_monotonic_ns();
        clock_ns += jm_segment_monotonic_ns() - start_ns;
    }
    printf("%.6f\n", (double)(polls_ns - clock_ns) * 1e-9);
}

static void print_resident_kb(void)
{
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    char line[128];

    while (file && fgets(line, sizeof(line), file)) {
        if (strncmp(line, "Rss:", 4) == 0)
            printf("resident %ld\n", strtol(line + 4, NULL, 10));
    }
    if (file)
        fclose(file);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_dup(WORLD, &duplicate);
    MPI_Comm_split(WORLD, 0, 0, &split);
    MPI_Irecv(&data, 1, MPI_DOUBLE, 0, 1, WORLD, pending);
    if (argc > 1) {
        time_all_polls();
    } else {
        measure("iprobe", iprobe);
        measure("test", test);
        measure("testany", testany);
        measure("nowhere", send_nowhere);
        measure("message", send_and_receive);
        measure("duplicate", send_and_receive_on_duplicate);
        measure("split", send_and_receive_on_split);
        measure("bcast", bcast);
        measure("cuts", allreduce_twice);
        measure("iteration", iterate);
        measure("phase", mark_phase); /* which ends the automatic phases */
        measure("allreduce", allreduce);
        print_resident_kb();
    }
    return MPI_Finalize();
}
