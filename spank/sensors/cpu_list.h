/* Sets of CPUs, in the kernel's spelling: "0-3,8". */
#ifndef SPANK_SENSORS_CPU_LIST_H
#define SPANK_SENSORS_CPU_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CPU_LIST_MAX 8192

struct cpu_list {
    uint64_t words[CPU_LIST_MAX / 64];
};

/* Adds the CPUs that the text begins with. */
void cpu_list_add(struct cpu_list *list, const char *text);

bool cpu_list_has(const struct cpu_list *list, int cpu);
size_t cpu_list_count(const struct cpu_list *list);

/* The first CPU above `cpu`, or -1. Start with -1. */
int cpu_list_next(const struct cpu_list *list, int cpu);

#endif
