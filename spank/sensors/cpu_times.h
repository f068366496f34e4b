/* The CPUs' times since the boot, from /proc/stat. */
#ifndef SPANK_SENSORS_CPU_TIMES_H
#define SPANK_SENSORS_CPU_TIMES_H

#include <stdbool.h>

#define CPU_TIMES_ALL (-1)

/* In whole clock ticks of the kernel's. */
struct cpu_times {
    int cpu; /* or CPU_TIMES_ALL, for their sum */
    double busy_s;
    double stolen_s; /* by the hypervisor */
    double idle_s;
};

/* Shows `visit` the sum and then each online CPU, until it returns false.
 * Fails if the file cannot be opened.
 */
int cpu_times_read(bool (*visit)(void *context, const struct cpu_times *times),
                   void *context);

#endif
