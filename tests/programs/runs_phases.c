/* usage: runs_phases [PHASE COMMAND]...
 * Each rank runs each shell command in a phase of that name.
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
        failed |= system(argv[i + 1]); /* NOLINT(cert-env33-c) */
        joulemark_phase_end(argv[i]);
    }
    MPI_Finalize();
    return failed != 0;
}
