/* How busy each CPU has been, from /proc/stat. */
#ifndef SPANK_COLLECTOR_BILLING_CPU_USE_H
#define SPANK_COLLECTOR_BILLING_CPU_USE_H

#include "common/records.h"
#include "spank/sensors/machine.h"

struct cpu_use;

/* Running sums. The kernel gives both in whole clock ticks. */
struct cpu_time {
    int32_t cpu;
    int32_t package;
    double ticked_s; /* busy or stolen when the clock ticked */
    double awake_s;  /* wall time less idle time */
};

/* Counts from now. NULL if memory ran out. */
struct cpu_use *cpu_use_create(const struct machine *machine);
void cpu_use_destroy(struct cpu_use *use);

void cpu_use_read(struct cpu_use *use);

/* CPUs that come online are added at the end. */
size_t cpu_use_count(const struct cpu_use *use);
struct cpu_time cpu_use_get(const struct cpu_use *use, size_t index);

void cpu_use_add_records(struct cpu_use *use,
                         const struct cpu_list *used_by_job,
                         struct records *records);

/* NaN if the CPU was never online. */
double cpu_use_busy_s(const struct cpu_use *use, int cpu);

#endif
