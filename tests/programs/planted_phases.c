/* Runs a command in each of its phases. On a simulated machine that command
 * plants the phase's work.
 *
 * usage: planted_phases [PHASE COMMAND]...
 */
#include <joulemark.h>
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int failed = 0;

    MPI_Init(&argc, &argv);
    for (int i = 1; i + 1 < argc; i += 2) {
        joulemark_phase_begin(argv[i]);
        /* NOLINTNEXTLINE(cert-env33-c) */
        failed |= system(argv[i + 1]) != 0;
        joulemark_phase_end(argv[i]);
    }
    MPI_Finalize();
    return failed;
}
