/* Uses what MPI has, by weak references: perhaps nothing. Prints "done". */
#include <stdio.h>

int MPI_Init(int *argc, char ***argv) __attribute__((weak));
int MPI_Finalize(void) __attribute__((weak));
int MPI_Comm_flush_buffer(void *comm) __attribute__((weak));

int main(int argc, char **argv)
{
    if (MPI_Init && MPI_Init(&argc, &argv) == 0) {
        if (MPI_Comm_flush_buffer)
            puts("this MPI-3 has a function of MPI-4.1");
        MPI_Finalize();
    }
    puts("done");
    return 0;
}
