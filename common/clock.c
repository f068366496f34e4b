#include "common/clock.h"

#include <time.h>

static double read_s(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double clock_now_s(void)
{
    static double boot_time_s;

    if (boot_time_s == 0)
        boot_time_s = read_s(CLOCK_REALTIME) - read_s(CLOCK_MONOTONIC);
    return boot_time_s + read_s(CLOCK_MONOTONIC);
}

double clock_cpu_s(void)
{
    return read_s(CLOCK_PROCESS_CPUTIME_ID);
}
