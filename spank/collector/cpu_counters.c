#include "spank/collector/cpu_counters.h"

#include <fcntl.h>
#include <stdlib.h>

#include "spank/sensors/text_file.h"

void cpu_counters_open(struct cpu_counters *cpus, const struct events *events,
                       struct notes *notes)
{
    struct cpu_list online = {0};
    char text[4096];

    if (text_file_read(AT_FDCWD, "/sys/devices/system/cpu/online", text,
                       sizeof(text))
        == 0)
        cpu_list_add(&online, text);
    cpus->list = calloc(cpu_list_count(&online) + 1, sizeof(*cpus->list));
    for (int cpu = -1; cpus->list && (cpu = cpu_list_next(&online, cpu)) >= 0;)
        counters_open(&cpus->list[cpus->count++], events,
                      (struct counter_target){.pid = -1, .cpu = cpu}, notes);
}

void cpu_counters_close(struct cpu_counters *cpus)
{
    for (size_t i = 0; i < cpus->count; i++)
        counters_close(&cpus->list[i]);
    free(cpus->list);
    *cpus = (struct cpu_counters){0};
}

void cpu_counters_read(struct cpu_counters *cpus, const struct cpu_list *used)
{
    for (size_t i = 0; i < cpus->count; i++)
        if (cpu_list_has(used, cpus->list[i].cpu))
            counters_read(&cpus->list[i]);
}

void cpu_counters_add_records(const struct cpu_counters *cpus,
                              const struct cpu_list *used,
                              struct records *records)
{
    struct jm_counter rows[EVENTS_MAX];

    for (size_t i = 0; i < cpus->count; i++)
        if (cpu_list_has(used, cpus->list[i].cpu))
            records_add(records, JM_RECORD_COUNTERS, rows, sizeof(rows[0]),
                        counters_rows(&cpus->list[i], rows));
}
