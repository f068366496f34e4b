#include "spank/collector/billing/cpu_use.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spank/collector/clock.h"

enum stat_column {
    USER,
    NICE,
    SYSTEM,
    IDLE,
    IOWAIT,
    IRQ,
    SOFTIRQ,
    STEAL,
    COLUMNS
};

/* Since the boot. */
struct reading {
    double time_s;
    double busy_s;
    double stolen_s;
    double idle_s;
};

struct cpu_state {
    struct reading last;
    struct cpu_time sums;
};

struct cpu_use {
    const struct machine *machine;
    size_t count;
    struct jm_cpu *rows;
    struct cpu_state *states;
    size_t capacity;
    double read_time_s;
};

static struct reading parse_times(char *text, double time_s)
{
    const double tick_s = 1 / (double)sysconf(_SC_CLK_TCK);
    struct reading reading = {.time_s = time_s};

    for (int column = 0; column < COLUMNS; column++) {
        double value_s = (double)strtoull(text, &text, 10) * tick_s;

        if (column == IDLE || column == IOWAIT)
            reading.idle_s += value_s;
        else if (column == STEAL)
            reading.stolen_s = value_s;
        else
            reading.busy_s += value_s;
    }
    return reading;
}

static void advance(struct cpu_use *use, size_t index, struct reading now)
{
    struct cpu_state *state = &use->states[index];
    const struct reading *last = &state->last;
    double busy_s = fmax(now.busy_s - last->busy_s, 0);

    use->rows[index].busy_s += busy_s;
    state->sums.ticked_s += busy_s + fmax(now.stolen_s - last->stolen_s, 0);
    /* Otherwise it was offline, which is not idle either. */
    if (last->time_s == use->read_time_s)
        state->sums.awake_s +=
            (now.time_s - last->time_s) - (now.idle_s - last->idle_s);
}

/* `hint` is where the CPU is unless some have gone offline. */
static void update(struct cpu_use *use, size_t hint, int cpu,
                   struct reading now)
{
    size_t i = hint < use->count && use->rows[hint].cpu == cpu ? hint : 0;

    while (i < use->count && use->rows[i].cpu != cpu)
        i++;
    if (i == use->capacity)
        return;
    if (i == use->count) {
        use->count++;
        use->rows[i] = (struct jm_cpu){
            .cpu = cpu,
            .package = machine_package_of(use->machine, cpu),
            .core = machine_core_of(use->machine, cpu),
        };
        use->states[i].sums =
            (struct cpu_time){.cpu = cpu, .package = use->rows[i].package};
    } else {
        advance(use, i, now);
    }
    use->states[i].last = now;
}

void cpu_use_read(struct cpu_use *use)
{
    FILE *file = fopen("/proc/stat", "re");
    const size_t prefix = strlen("cpu");
    char line[256];
    size_t position = 0;
    double time_s = clock_now_s();

    if (!file)
        return;
    while (fgets(line, sizeof(line), file)
           && strncmp(line, "cpu", prefix) == 0) {
        char *times;
        int cpu = (int)strtol(line + prefix, &times, 10);

        if (isdigit((unsigned char)line[prefix]))
            update(use, position++, cpu, parse_times(times, time_s));
    }
    fclose(file);
    use->read_time_s = time_s;
}

size_t cpu_use_count(const struct cpu_use *use)
{
    return use->count;
}

struct cpu_time cpu_use_get(const struct cpu_use *use, size_t index)
{
    return use->states[index].sums;
}

struct cpu_use *cpu_use_create(const struct machine *machine)
{
    struct cpu_use *use = calloc(1, sizeof(*use));

    if (!use)
        return NULL;
    use->machine = machine;
    use->capacity = (size_t)sysconf(_SC_NPROCESSORS_CONF);
    use->rows = calloc(use->capacity, sizeof(*use->rows));
    use->states = calloc(use->capacity, sizeof(*use->states));
    if (!use->rows || !use->states) {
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
    free(use->states);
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
