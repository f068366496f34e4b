/* usage: mpi_start LIBRARY
 * Prints how many milliseconds preloading it adds to the life of `true`.
 */
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "jm/segment.h"

static double life_ms(char *variable)
{
    char path[] = "/bin/true";
    uint64_t start_ns = jm_segment_monotonic_ns();
    pid_t pid;

    if (posix_spawn(&pid, path, NULL, NULL, (char *[]){path, NULL},
                    (char *[]){variable, NULL})
        != 0)
        abort();
    waitpid(pid, NULL, 0);
    return (double)(jm_segment_monotonic_ns() - start_ns) * 1e-6;
}

int main(int argc, char **argv)
{
    double with_ms = INFINITY, without_ms = INFINITY;
    char *variable;

    if (argc != 2 || asprintf(&variable, "LD_PRELOAD=%s", argv[1]) < 0)
        return 2;
    for (int i = 0; i < 500; i++) {
        with_ms = fmin(with_ms, life_ms(variable));
        without_ms = fmin(without_ms, life_ms(NULL));
    }
    printf("%.3f\n", with_ms - without_ms);
    return 0;
}
