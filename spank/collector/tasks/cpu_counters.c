#include "spank/collector/tasks/cpu_counters.h"

#include <math.h>
#include <stdlib.h>

static void open_cpu(struct cpu_counters *counters, int cpu, bool uncore)
{
    struct counters *list =
        reallocarray(counters->list, counters->count + 1, sizeof(*list));

    if (!list)
        return;
    counters->list = list;
    counters_open(
        &list[counters->count++], counters->events,
        (struct counter_target){.pid = -1, .cpu = cpu, .uncore = uncore},
        counters->notes);
}

void cpu_counters_open(struct cpu_counters *counters,
                       const struct events *events, enum jm_scope scope,
                       struct notes *notes)
{
    const struct machine *machine = events->cores->machine;
    struct cpu_list readers = {0};

    *counters = (struct cpu_counters){.events = events, .notes = notes};
    if (scope == JM_SCOPE_CPU)
        counters->use = cpu_use_create(machine);
    for (size_t i = 0; i < events->count; i++) {
        struct pmu pmu;

        if (events->list[i].reach == EVENT_NODE
            && event_find_pmu(&events->list[i], machine, &pmu) == 0)
            for (size_t word = 0; word < JM_COUNT(readers.words); word++)
                readers.words[word] |= pmu.cpus.words[word];
    }
    for (int cpu = -1; (cpu = cpu_list_next(&readers, cpu)) >= 0;)
        open_cpu(counters, cpu, true);
}

void cpu_counters_close(struct cpu_counters *counters)
{
    for (size_t i = 0; i < counters->count; i++)
        counters_close(&counters->list[i]);
    free(counters->list);
    if (counters->use)
        cpu_use_destroy(counters->use);
    *counters = (struct cpu_counters){0};
}

void cpu_counters_add(struct cpu_counters *counters,
                      const struct cpu_list *cpus)
{
    struct cpu_list fresh;

    if (!counters->use)
        return;
    fresh = counters->events->cores->machine->online_cpus;
    for (size_t word = 0; word < JM_COUNT(fresh.words); word++) {
        fresh.words[word] &= cpus->words[word] & ~counters->cpus.words[word];
        counters->cpus.words[word] |= fresh.words[word];
    }
    for (int cpu = -1; (cpu = cpu_list_next(&fresh, cpu)) >= 0;)
        open_cpu(counters, cpu, false);
}

void cpu_counters_keep(struct cpu_counters *counters,
                       const struct cpu_list *cpus)
{
    size_t kept = 0;

    for (size_t i = 0; i < counters->count; i++) {
        struct counters *one = &counters->list[i];

        if (one->target.uncore || cpu_list_has(cpus, one->target.cpu))
            counters->list[kept++] = *one;
        else
            counters_close(one);
    }
    counters->count = kept;
    for (size_t word = 0; word < JM_COUNT(cpus->words); word++)
        counters->cpus.words[word] &= cpus->words[word];
}

void cpu_counters_read(struct cpu_counters *counters)
{
    for (size_t i = 0; i < counters->count; i++)
        counters_read(&counters->list[i]);
    if (counters->use)
        cpu_use_read(counters->use);
}

void cpu_counters_explain(const struct cpu_counters *counters)
{
    for (size_t i = 0; i < counters->count; i++)
        counters_explain(&counters->list[i], counters->notes);
}

/* On a CPU, the kernel's clock events count idle time too, and so read the
 * same on all. What their names promise is the time that it was busy.
 */
static size_t add_clock_rows(const struct cpu_counters *counters, int cpu,
                             struct jm_counter *rows)
{
    size_t count = 0;

    for (size_t i = 0; i < counters->events->count; i++) {
        const struct event *event = &counters->events->list[i];

        if (!event_is_clock(event))
            continue;
        rows[count] = (struct jm_counter){
            .unit = "s",
            .cpu = cpu,
            .value = cpu_use_busy_s(counters->use, cpu),
            .coverage = 1,
        };
        snprintf(rows[count++].name, sizeof(rows->name), "%s", event->name);
    }
    return count;
}

void cpu_counters_add_records(const struct cpu_counters *counters,
                              bool with_node_wide, struct records *records)
{
    struct jm_counter rows[EVENTS_MAX];

    for (size_t i = 0; i < counters->count; i++) {
        const struct counters *one = &counters->list[i];
        size_t count = 0;

        if (!one->target.uncore)
            count = add_clock_rows(counters, one->target.cpu, rows);
        count += counters_rows(one, rows + count);
        for (size_t j = 0; one->target.uncore && !with_node_wide && j < count;
             j++) {
            rows[j].value = NAN;
            rows[j].quality = JM_QUALITY_MISSING;
        }
        records_add(records, JM_RECORD_COUNTERS, rows, sizeof(rows[0]), count);
    }
}
