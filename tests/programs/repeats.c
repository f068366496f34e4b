/* On two ranks, repeats calls so often that they take their fast paths. An
 * argument says what happens halfway: "mark", "thread" or "die".
 */
#include <joulemark.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

#define ROUNDS 1000
#define WORLD MPI_COMM_WORLD
#define PLACE __attribute__((noinline)) static

static MPI_Comm copy;
static MPI_Op op = MPI_SUM;
static int rank, out[4], in[4];

static void exchange(MPI_Comm comm, int other)
{
    MPI_Request request;

    MPI_Irecv(in, 3, MPI_INT, other, 0, comm, &request);
    MPI_Send(out, 3, MPI_INT, other, 0, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

PLACE void first(int round)
{
    exchange(copy, 1 - rank);
    MPI_Allreduce(out, in, 1 + round % 2, MPI_INT, op, WORLD);
}

/* In most rounds, no call lies between the two collectives. */
PLACE void second(int round)
{
    if (round % 10 == 0) {
        MPI_Bcast(out, 4, MPI_INT, 1, WORLD);
        MPI_Reduce(out, in, 2, MPI_INT, MPI_SUM, 0, copy);
    }
    MPI_Barrier(copy);
}

static void *probe(void *flag)
{
    MPI_Iprobe(0, 1, WORLD, flag, MPI_STATUS_IGNORE);
    return NULL;
}

static void die(MPI_Comm *comm, int *error, ...)
{
    (void)comm;
    (void)error;
    raise(SIGKILL);
}

static void halfway(const char *event)
{
    MPI_Errhandler handler;
    pthread_t thread;
    int flag;

    if (strcmp(event, "mark") == 0) {
        joulemark_phase_begin("late");
    } else if (strcmp(event, "thread") == 0) {
        pthread_create(&thread, NULL, probe, &flag);
        pthread_join(thread, NULL);
    } else if (strcmp(event, "die") == 0 && rank == 0) {
        MPI_Comm_create_errhandler(die, &handler);
        MPI_Comm_set_errhandler(WORLD, handler);
        op = MPI_OP_NULL;
    }
}

int main(int argc, char **argv)
{
    int provided;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_dup(WORLD, &copy);
    for (int round = 0; round < ROUNDS; round++) {
        if (round == ROUNDS / 2 && argc > 1)
            halfway(argv[1]);
        first(round);
        second(round);
    }
    /* The handle comes back, for ranks that are not the world's. */
    MPI_Comm_free(&copy);
    MPI_Comm_split(WORLD, 0, -rank, &copy);
    exchange(copy, rank);
    return MPI_Finalize();
}
