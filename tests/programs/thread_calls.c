/* Four threads poll, send and receive at once. Then a forked child marks a
 * phase. */
#include <joulemark.h>
#include <mpi.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 4
#define ROUNDS 50000
#define EXCHANGES 200

static void *call_often(void *unused)
{
    int found;

    for (int i = 0; i < ROUNDS; i++) {
        MPI_Iprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Send(&found, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    }
    for (int i = 0; i < EXCHANGES; i++) {
        MPI_Request request;
        int done = 0, which, data;

        MPI_Irecv(&data, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
        MPI_Ssend(&found, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        while (done == 0)
            MPI_Testsome(1, &request, &done, &which, MPI_STATUSES_IGNORE);
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    int provided;

    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    if (provided != MPI_THREAD_MULTIPLE)
        MPI_Abort(MPI_COMM_WORLD, 1);
    joulemark_phase_begin("threads");
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, call_often, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    joulemark_phase_end("threads");
    if (fork() == 0) {
        joulemark_phase_begin("child");
        _exit(0);
    }
    wait(NULL);
    MPI_Finalize();
    return 0;
}
