#include "spank/sensors/cpu_list.h"

#include <ctype.h>
#include <stdlib.h>

void cpu_list_add(struct cpu_list *list, const char *text)
{
    while (isdigit((unsigned char)*text)) {
        char *end;
        unsigned long cpu = strtoul(text, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : cpu;

        for (; cpu <= last && cpu < CPU_LIST_MAX; cpu++)
            list->words[cpu / 64] |= UINT64_C(1) << cpu % 64;
        if (*end != ',')
            return;
        text = end + 1;
    }
}

bool cpu_list_has(const struct cpu_list *list, int cpu)
{
    return cpu >= 0 && cpu < CPU_LIST_MAX
           && list->words[cpu / 64] >> cpu % 64 & 1;
}

int cpu_list_next(const struct cpu_list *list, int cpu)
{
    for (cpu++; cpu < CPU_LIST_MAX; cpu = (cpu / 64 + 1) * 64) {
        uint64_t rest = list->words[cpu / 64] >> cpu % 64;

        if (rest)
            return cpu + __builtin_ctzll(rest);
    }
    return -1;
}

size_t cpu_list_count(const struct cpu_list *list)
{
    size_t count = 0;

    for (size_t i = 0; i < CPU_LIST_MAX / 64; i++)
        count += (size_t)__builtin_popcountll(list->words[i]);
    return count;
}
