/* Uses MPI if MPI_Init exists, and else runs alone. Prints its rank. */
#include <stdio.h>

int MPI_Init(int *argc, char ***argv) __attribute__((weak));
int MPI_Comm_rank(void *comm, int *rank) __attribute__((weak));

int main(int argc, char **argv)
{
    int rank = 0;

    if (MPI_Init) {
        MPI_Init(&argc, &argv);
        MPI_Comm_rank(NULL, &rank);
    }
    printf("rank %d\n", rank);
    return 0;
}
