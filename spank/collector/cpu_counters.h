/* Core events for scope=cpu: whatever runs on a CPU is counted for it. */
#ifndef COLLECTOR_CPU_COUNTERS_H
#define COLLECTOR_CPU_COUNTERS_H

#include "spank/collector/records.h"
#include "spank/sensors/counters.h"
#include "spank/sensors/cpu_list.h"

/* Starts zeroed. */
struct cpu_counters {
    struct counters *list;
    size_t count;
};

/* Opens them on every online CPU, since tasks are bound only later. */
void cpu_counters_open(struct cpu_counters *cpus, const struct events *events,
                       struct notes *notes);
void cpu_counters_close(struct cpu_counters *cpus);

/* These leave out the CPUs that are not the job's. */
void cpu_counters_read(struct cpu_counters *cpus, const struct cpu_list *used);
void cpu_counters_add_records(const struct cpu_counters *cpus,
                              const struct cpu_list *used,
                              struct records *records);

#endif
