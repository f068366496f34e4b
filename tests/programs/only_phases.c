/* Marks phases without MPI, after finding that a weak MPI_Init does not work.
 */
#include <joulemark.h>
#include <stdio.h>

int MPI_Init(int *argc, char ***argv) __attribute__((weak));

int main(int argc, char **argv)
{
    if (MPI_Init && MPI_Init(&argc, &argv) == 0)
        return 1;
    for (int i = 0; i < 3; i++) {
        joulemark_phase_begin("outer");
        joulemark_phase_begin("inner");
        joulemark_phase_end("inner");
        joulemark_phase_end("outer");
    }
    puts("done");
    return 0;
}
