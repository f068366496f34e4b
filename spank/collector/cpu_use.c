#include "spank/collector/cpu_use.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum stat_column {
    USER,
    NICE,
    SYSTEM,
    IDLE,
    IOWAIT,
    IRQ,
    SOFTIRQ,
    COLUMNS
};

struct cpu_use {
    const struct machine *machine;
    size_t count;
    struct jm_cpu *rows;
    double *start_busy_s;
    size_t capacity;
};

static double parse_busy_s(char *text)
{
    double ticks = 0;

    for (int column = 0; column < COLUMNS; column++) {
        unsigned long long value = strtoull(text, &text, 10);

        if (column != IDLE && column != IOWAIT)
            ticks += (double)value;
    }
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

/* `hint` is where the CPU is unless some have gone offline. */
static void update(struct cpu_use *use, size_t hint, int cpu, double busy_s)
{
    size_t i = hint < use->count && use->rows[hint].cpu == cpu ? hint : 0;

    while (i < use->count && use->rows[i].cpu != cpu)
        i++;
    if (i == use->capacity)
        return;
    if (i == use->count) {
        use->count++;
        use->start_busy_s[i] = busy_s;
        use->rows[i] = (struct jm_cpu){
            .cpu = cpu,
            .package = machine_package_of(use->machine, cpu),
            .core = machine_core_of(use->machine, cpu),
        };
    }
    use->rows[i].busy_s = fmax(busy_s - use->start_busy_s[i], 0);
}

void cpu_use_read(struct cpu_use *use)
{
    FILE *file = fopen("/proc/stat", "re");
    const size_t prefix = strlen("cpu");
    char line[256];
    size_t position = 0;

    if (!file)
        return;
    while (fgets(line, sizeof(line), file)
           && strncmp(line, "cpu", prefix) == 0) {
        char *times;
        int cpu = (int)strtol(line + prefix, &times, 10);

        if (isdigit((unsigned char)line[prefix]))
            update(use, position++, cpu, parse_busy_s(times));
    }
    fclose(file);
}

struct cpu_use *cpu_use_create(const struct machine *machine)
{
    struct cpu_use *use = calloc(1, sizeof(*use));

    if (!use)
        return NULL;
    use->machine = machine;
    use->capacity = (size_t)sysconf(_SC_NPROCESSORS_CONF);
    use->rows = calloc(use->capacity, sizeof(*use->rows));
    use->start_busy_s = calloc(use->capacity, sizeof(*use->start_busy_s));
    if (!use->rows || !use->start_busy_s) {
        cpu_use_destroy(use);
        return NULL;
    }
    cpu_use_read(use);
    return use;
}

void cpu_use_destroy(struct cpu_use *use)
{
    if (!use)
        return;
    free(use->rows);
    free(use->start_busy_s);
    free(use);
}

void cpu_use_add_records(struct cpu_use *use,
                         const struct cpu_list *used_by_job,
                         struct records *records)
{
    for (size_t i = 0; i < use->count; i++)
        use->rows[i].used_by_job = cpu_list_has(used_by_job, use->rows[i].cpu);
    records_add(records, JM_RECORD_CPUS, use->rows, sizeof(*use->rows),
                use->count);
}

double cpu_use_busy_s(const struct cpu_use *use, int cpu)
{
    for (size_t i = 0; i < use->count; i++)
        if (use->rows[i].cpu == cpu)
            return use->rows[i].busy_s;
    return NAN;
}
