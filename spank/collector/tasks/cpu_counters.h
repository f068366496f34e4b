/* A step's events that are counted on CPUs: the node-wide ones that its user
 * named, and with scope=cpu all, for whatever runs there.
 */
#ifndef SPANK_COLLECTOR_TASKS_CPU_COUNTERS_H
#define SPANK_COLLECTOR_TASKS_CPU_COUNTERS_H

#include "common/records.h"
#include "spank/collector/billing/cpu_use.h"
#include "spank/sensors/counters/counters.h"
#include "spank/sensors/cpu_list.h"

/* Starts zeroed, as counting nothing. */
struct cpu_counters {
    const struct events *events;
    struct notes *notes;
    struct counters *list;
    size_t count;
    struct cpu_list cpus; /* those with core events */
    struct cpu_use *use;  /* for scope=cpu */
};

/* Opens the node-wide events. The arguments must outlive the counters. */
void cpu_counters_open(struct cpu_counters *counters,
                       const struct events *events, enum jm_scope scope,
                       struct notes *notes);
void cpu_counters_close(struct cpu_counters *counters);

/* With scope=cpu, starts to count on those of `cpus` that are new. */
void cpu_counters_add(struct cpu_counters *counters,
                      const struct cpu_list *cpus);

/* Forgets all other CPUs, and frees their counters for other jobs. */
void cpu_counters_keep(struct cpu_counters *counters,
                       const struct cpu_list *cpus);

void cpu_counters_read(struct cpu_counters *counters);

/* Notes why events are missing, once no more readings will come. */
void cpu_counters_explain(const struct cpu_counters *counters);

/* The node-wide events are missing unless `with_node_wide`. */
void cpu_counters_add_records(const struct cpu_counters *counters,
                              bool with_node_wide, struct records *records);

#endif
