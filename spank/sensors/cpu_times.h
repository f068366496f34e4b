/* The CPUs' times since the boot, from /proc/stat. */
#ifndef SPANK_SENSORS_CPU_TIMES_H
#define SPANK_SENSORS_CPU_TIMES_H

#define CPU_TIMES_FILE "/proc/stat"
#define CPU_TIMES_LINE_BYTES 256
#define CPU_TIMES_ALL (-1)

/* In whole clock ticks of the kernel's. */
struct cpu_times {
    int cpu; /* or CPU_TIMES_ALL, for their sum, which is the first line */
    double busy_s;
    double stolen_s; /* by the hypervisor */
    double idle_s;
};

/* Fails unless the line is one of a CPU or of their sum. */
int cpu_times_parse(const char *line, struct cpu_times *times);

#endif
