/* ending HOW RANK: after a first collective, that rank does as HOW says in the
 * phase "solve", while the others wait for it in a second one. Each rank first
 * writes its pid into the file ready.RANK.
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <joulemark.h>

static void say_ready(int rank)
{
    char name[32];
    FILE *file;

    snprintf(name, sizeof(name), "ready.%d", rank);
    file = fopen(name, "w");
    if (!file)
        exit(EXIT_FAILURE);
    fprintf(file, "%d\n", (int)getpid());
    fclose(file);
}

static void use_up_memory(void)
{
    enum {
        CHUNK_BYTES = 1 << 20,
        CHUNKS_MAX = 1024
    };
    static char *volatile chunks[CHUNKS_MAX];

    for (int i = 0; i < CHUNKS_MAX && (chunks[i] = malloc(CHUNK_BYTES)); i++)
        memset(chunks[i], 1, CHUNK_BYTES);
}

static void end(const char *how)
{
    if (strcmp(how, "exit") == 0)
        exit(5);
    if (strcmp(how, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 9);
    if (strcmp(how, "segfault") == 0) {
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    if (strcmp(how, "memory") == 0)
        use_up_memory();
    if (strcmp(how, "hang") == 0)
        sleep(300);
}

int main(int argc, char **argv)
{
    int rank, sum;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    joulemark_phase_begin("solve");
    say_ready(rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc == 3 && rank == strtol(argv[2], NULL, 10))
        end(argv[1]);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    joulemark_phase_end("solve");
    MPI_Finalize();
    return 0;
}
