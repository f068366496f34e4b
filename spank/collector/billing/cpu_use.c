#include "spank/collector/billing/cpu_use.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "spank/sensors/cpu_times.h"

struct cpu_state {
    struct cpu_times last;
    double last_time_s;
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

static void advance(struct cpu_use *use, size_t index, struct cpu_times now,
                    double time_s)
{
    struct cpu_state *state = &use->states[index];
    const struct cpu_times *last = &state->last;
    double busy_s = fmax(now.busy_s - last->busy_s, 0);

    use->rows[index].busy_s += busy_s;
    state->sums.ticked_s += busy_s + fmax(now.stolen_s - last->stolen_s, 0);
    /* Otherwise it was offline, which is not idle either. */
    if (state->last_time_s == use->read_time_s)
        state->sums.awake_s +=
            (time_s - state->last_time_s) - (now.idle_s - last->idle_s);
}

/* `hint` is where the CPU is unless some have gone offline. */
static void update(struct cpu_use *use, size_t hint, struct cpu_times now,
                   double time_s)
{
    const int cpu = now.cpu;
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
        advance(use, i, now, time_s);
    }
    use->states[i].last = now;
    use->states[i].last_time_s = time_s;
}

struct pass {
    struct cpu_use *use;
    size_t position;
    double time_s;
};

static bool visit_cpu(void *context, const struct cpu_times *times)
{
    struct pass *pass = context;

    if (times->cpu != CPU_TIMES_ALL)
        update(pass->use, pass->position++, *times, pass->time_s);
    return true;
}

void cpu_use_read(struct cpu_use *use)
{
    struct pass pass = {.use = use, .time_s = clock_now_s()};

    if (cpu_times_read(visit_cpu, &pass) == 0)
        use->read_time_s = pass.time_s;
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
