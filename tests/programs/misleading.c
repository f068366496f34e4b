/* Programs whose figures are easy to get wrong. The argument names one. */
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define BLOCK_BYTES (200 << 20)
#define WORKERS 4
#define HOLD_S 3

static int rank;

static void compute_for(double time_s)
{
    for (double start_s = MPI_Wtime(); MPI_Wtime() - start_s < time_s;)
        continue;
}

static void *await_stop(void *unused)
{
    int word;

    MPI_Recv(&word, 1, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return unused;
}

/* A second thread waits in MPI while the first computes, or sleeps. */
static void wait_in_thread(int computes)
{
    pthread_t thread;

    pthread_create(&thread, NULL, await_stop, NULL);
    if (computes)
        compute_for(HOLD_S);
    else
        sleep(HOLD_S);
    MPI_Send(&rank, 1, MPI_INT, rank, 0, MPI_COMM_WORLD);
    pthread_join(thread, NULL);
}

static char *fill_block(void)
{
    char *volatile block = malloc(BLOCK_BYTES);

    return memset(block, 1, BLOCK_BYTES);
}

static void hold_until_released(void)
{
    while (access("release", F_OK) != 0)
        usleep(50000);
}

/* The workers share one block, or with `fills` have one each. */
static void *fork_workers(void *fills)
{
    char *block = fills ? NULL : fill_block();

    for (int i = 0; i < (fills ? 2 : WORKERS); i++) {
        if (fork() == 0) {
            block = block ? block : fill_block();
            hold_until_released();
            _exit(block[i] != 1);
        }
    }
    while (wait(NULL) > 0)
        continue;
    free(block);
    return NULL;
}

/* As Julia does it: no function is found through the dynamic linker. */
static int go_around_preload(void)
{
    void *mpi = dlopen("libmpi.so", RTLD_LAZY | RTLD_GLOBAL);
    int (*init)(int *, char ***), (*finalize)(void);

    *(void **)&init = dlsym(mpi, "MPI_Init");
    *(void **)&finalize = dlsym(mpi, "MPI_Finalize");
    init(NULL, NULL);
    hold_until_released();
    return finalize();
}

int main(int argc, char **argv)
{
    const char *kind = argv[argc - 1];
    pthread_t thread;
    int level;

    if (strcmp(kind, "forks") == 0)
        return fork_workers(NULL) != NULL;
    if (strcmp(kind, "thread-forks") == 0)
        return pthread_create(&thread, NULL, fork_workers, argv)
               || pthread_join(thread, NULL);
    if (strcmp(kind, "dlsym") == 0)
        return go_around_preload();
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(kind, "helper") == 0 || strcmp(kind, "worker") == 0)
        wait_in_thread(strcmp(kind, "helper") == 0);
    if (strcmp(kind, "endless") == 0)
        compute_for(1e9);
    if (strcmp(kind, "barrier") == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
