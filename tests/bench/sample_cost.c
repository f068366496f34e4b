/* Prints the share of its time that this program loses to interruptions. It
 * reads the clock in a loop, and adds up the gaps that are too long for that.
 *
 * usage: sample_cost SECONDS
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define GAP_MIN_S 300e-9
/* A longer gap is another process's turn, and no interrupt. */
#define GAP_MAX_S 200e-6

static double now_s(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

int main(int argc, char **argv)
{
    double wanted_s = argc == 2 ? strtod(argv[1], NULL) : 0;
    double last_s = now_s(), run_s = 0, lost_s = 0;

    while (run_s < wanted_s) {
        double gap_s = now_s() - last_s;

        last_s += gap_s;
        if (gap_s > GAP_MAX_S)
            continue;
        run_s += gap_s;
        if (gap_s > GAP_MIN_S)
            lost_s += gap_s;
    }
    printf("%g\n", lost_s / run_s);
    return 0;
}
