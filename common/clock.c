#include "common/clock.h"

#include <time.h>

static double read_s(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double base_time_s;

double clock_base_time_s(void)
{
    if (base_time_s == 0)
        base_time_s = read_s(CLOCK_REALTIME) - read_s(CLOCK_MONOTONIC);
    return base_time_s;
}

void clock_set_base_time(double time_s)
{
    base_time_s = time_s;
}

double clock_now_s(void)
{
    return clock_base_time_s() + read_s(CLOCK_MONOTONIC);
}

double clock_cpu_s(void)
{
    return read_s(CLOCK_PROCESS_CPUTIME_ID);
}
