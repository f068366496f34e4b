#include "spank/collector/billing/account.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "spank/collector/billing/job_cpu.h"
#include "spank/collector/billing/neighbours.h"
#include "spank/collector/billing/split.h"

/* The lines are the shared time, two for each package, and two for each energy
 * meter.
 */
#define SHARED_LINE 0

struct line {
    struct jm_meter meter;
    double closed; /* the total of the intervals that have ended */
};

struct energy {
    size_t meter_index;
    double start_j;
};

/* Each `start` is a running sum at the start of the open interval. */
struct account {
    struct account_inputs in;
    struct neighbours neighbours;
    struct job_cpu *job_cpu;
    struct split split;
    struct energy *energies; /* one for each of the split's meters */
    struct cpu_time *start_cpus;
    size_t cpu_count;
    struct line *lines;
    size_t line_count;
    double first_time_s; /* NaN until the first update */
    double start_time_s;
    double due_time_s;
    double start_job_s;
    struct neighbours_seen seen; /* at any time in the open interval */
};

static struct line *package_lines(const struct account *account, size_t index)
{
    return &account->lines[SHARED_LINE + 1 + 2 * index];
}

static struct line *energy_lines(const struct account *account, size_t index)
{
    return package_lines(account, account->split.package_count + index);
}

static void add_line(struct account *account, enum jm_meter_kind kind,
                     enum jm_domain domain, int32_t index, const char *source)
{
    struct jm_meter *meter = &account->lines[account->line_count++].meter;
    bool counted = kind == JM_METER_SHARED || kind == JM_METER_BUSY_CPU;

    *meter = (struct jm_meter){
        .kind = kind,
        .domain = domain,
        .index = index,
        .channel = JM_NONE,
        .quality = counted ? JM_QUALITY_MEASURED : JM_QUALITY_ESTIMATED,
    };
    snprintf(meter->source, sizeof(meter->source), "%s", source);
}

static bool has_package(const struct split *split, int32_t index)
{
    for (size_t i = 0; i < split->package_count; i++)
        if (split->packages[i].index == index)
            return true;
    return false;
}

static void list_lines(struct account *account)
{
    struct split *split = &account->split;

    add_line(account, JM_METER_SHARED, JM_DOMAIN_NODE, 0, "slurm");
    for (size_t i = 0; i < account->cpu_count; i++) {
        int32_t index = cpu_use_get(account->in.cpu_use, i).package;

        if (has_package(split, index))
            continue;
        split->packages[split->package_count++].index = index;
        add_line(account, JM_METER_BUSY_CPU, JM_DOMAIN_PACKAGE, index, "proc");
        add_line(account, JM_METER_JOB_CPU, JM_DOMAIN_PACKAGE, index, "ledger");
    }
    for (size_t i = 0; i < meters_count(account->in.meters); i++) {
        struct jm_meter meter = meters_get(account->in.meters, i);

        if (meter.kind != JM_METER_ENERGY || meter.channel != JM_NONE)
            continue;
        account->energies[split->meter_count].meter_index = i;
        split->meters[split->meter_count++] =
            (struct split_meter){.domain = meter.domain, .index = meter.index};
        add_line(account, JM_METER_IDLE_ENERGY, meter.domain, meter.index,
                 "ledger");
        add_line(account, JM_METER_OTHERS_ENERGY, meter.domain, meter.index,
                 "ledger");
    }
}

struct account *account_create(const struct account_inputs *inputs)
{
    struct account *account = calloc(1, sizeof(*account));
    size_t cpus = cpu_use_count(inputs->cpu_use);
    size_t meters = meters_count(inputs->meters);

    if (!account)
        return NULL;
    *account = (struct account){
        .in = *inputs,
        .neighbours = {.presence_fd = -1, .kernel_fd = -1},
        .job_cpu = job_cpu_create(),
        .split.packages = calloc(cpus + 1, sizeof(struct split_package)),
        .split.meters = calloc(meters + 1, sizeof(struct split_meter)),
        .energies = calloc(meters + 1, sizeof(struct energy)),
        .start_cpus = calloc(cpus + 1, sizeof(struct cpu_time)),
        .cpu_count = cpus,
        .lines = calloc(1 + 2 * (cpus + meters), sizeof(struct line)),
        .first_time_s = NAN,
    };
    if (!account->job_cpu || !account->split.packages || !account->split.meters
        || !account->energies || !account->start_cpus || !account->lines) {
        account_destroy(account);
        return NULL;
    }
    list_lines(account);
    if (!inputs->job->without_slurm)
        neighbours_open(&account->neighbours, inputs->spool,
                        &inputs->job->facts, inputs->notes);
    return account;
}

void account_destroy(struct account *account)
{
    if (!account)
        return;
    neighbours_close(&account->neighbours);
    job_cpu_destroy(account->job_cpu);
    free(account->split.packages);
    free(account->split.meters);
    free(account->energies);
    free(account->start_cpus);
    free(account->lines);
    free(account);
}

static uint32_t allocated_cpus(const struct account *account)
{
    uint32_t cores = account->in.job->facts.allocated_cores;

    return cores == JM_UNKNOWN ? 0
                               : cores * account->in.machine->threads_per_core;
}

static struct neighbours_seen look(struct account *account)
{
    struct neighbours_seen now = {0};

    if (!account->in.job->without_slurm)
        now = neighbours_look(&account->neighbours);
    account->seen.any |= now.any || now.visited;
    if (now.allocated_cpus > account->seen.allocated_cpus)
        account->seen.allocated_cpus = now.allocated_cpus;
    return now;
}

void account_begin_task(struct account *account, pid_t pid)
{
    /* Only a step knows the allocation. */
    neighbours_tell(&account->neighbours, allocated_cpus(account));
    job_cpu_begin_task(account->job_cpu, pid);
}

void account_end_task(struct account *account, pid_t pid)
{
    job_cpu_end_task(account->job_cpu, pid);
}

void account_leave(struct account *account)
{
    neighbours_close(&account->neighbours);
}

/* /proc/stat has two ways to say how busy a package was, and both are coarse.
 * Taking the larger, and doubting it by a tick for each busy CPU, keeps the sum
 * of all jobs' shares within the meter.
 */
static void measure_package(const struct account *account,
                            struct split_package *package)
{
    const double tick_s = 1 / (double)sysconf(_SC_CLK_TCK);
    double awake_s = 0;

    *package = (struct split_package){.index = package->index};
    for (size_t i = 0; i < account->cpu_count; i++) {
        struct cpu_time now = cpu_use_get(account->in.cpu_use, i);
        double busy_s = now.ticked_s - account->start_cpus[i].ticked_s;
        double doubt_s = busy_s > 0 ? tick_s : 0;

        if (now.package != package->index)
            continue;
        awake_s += now.awake_s - account->start_cpus[i].awake_s;
        package->busy_s += busy_s;
        package->doubt_s += doubt_s;
        package->cpu_count++;
        if (cpu_list_has(account->in.used_cpus, now.cpu)) {
            package->allowed_busy_s += busy_s + doubt_s;
            package->allowed_count++;
        }
    }
    package->busy_s = fmax(package->busy_s, awake_s);
    package->doubt_s = fmax(package->doubt_s, tick_s);
}

static double energy_j(const struct account *account, size_t index)
{
    size_t meter_index = account->energies[index].meter_index;

    return fmax(meters_get(account->in.meters, meter_index).total, 0);
}

static void extend(struct line *line, double increase)
{
    line->meter.total = line->closed + increase;
}

static void split_cpu(struct account *account, double job_s)
{
    struct split *split = &account->split;

    for (size_t i = 0; i < split->package_count; i++)
        measure_package(account, &split->packages[i]);
    split_place_job(split, job_s - account->start_job_s);
    for (size_t i = 0; i < split->package_count; i++) {
        const struct split_package *package = &split->packages[i];

        extend(&package_lines(account, i)[0],
               fmax(package->busy_s, package->job_s));
        extend(&package_lines(account, i)[1], package->job_s);
    }
}

static void split_shared(struct account *account, double duration_s)
{
    struct split *split = &account->split;
    double own_cpus = allocated_cpus(account);
    /* Slurm can hand out more CPUs than there are. */
    double all_cpus =
        fmax((double)cpu_list_count(&account->in.machine->online_cpus),
             own_cpus + account->seen.allocated_cpus);

    split->node_idle_j = account->in.config->idle_watts * duration_s;
    split->allocated_share = own_cpus / fmax(all_cpus, 1);
    for (size_t i = 0; i < split->meter_count; i++)
        split->meters[i].joules =
            meters_is_spare(account->in.meters,
                            account->energies[i].meter_index)
                ? 0
                : fmax(energy_j(account, i) - account->energies[i].start_j, 0);
    split_energy(split);
    extend(&account->lines[SHARED_LINE], duration_s);
    for (size_t i = 0; i < split->meter_count; i++) {
        extend(&energy_lines(account, i)[0], split->meters[i].idle_j);
        extend(&energy_lines(account, i)[1], split->meters[i].others_j);
    }
}

static void begin_interval(struct account *account, double time_s, double job_s)
{
    double length_s = ceil(fmax(account->in.config->min_interval_s, 1));

    for (size_t i = 0; i < account->line_count; i++)
        account->lines[i].closed = account->lines[i].meter.total;
    for (size_t i = 0; i < account->cpu_count; i++)
        account->start_cpus[i] = cpu_use_get(account->in.cpu_use, i);
    for (size_t i = 0; i < account->split.meter_count; i++)
        account->energies[i].start_j = energy_j(account, i);
    account->start_job_s = job_s;
    account->start_time_s = time_s;
    account->due_time_s = (floor(time_s / length_s) + 1) * length_s;
}

/* Within an interval, each update replaces the one before. */
double account_update(struct account *account, double time_s)
{
    struct neighbours_seen now = look(account);
    double job_s = job_cpu_read_s(account->job_cpu, account->seen.any);

    if (isnan(account->first_time_s)) {
        account->first_time_s = time_s;
    } else {
        split_cpu(account, job_s);
        if (account->seen.any)
            split_shared(account, time_s - account->start_time_s);
    }
    for (size_t i = 0; i < account->line_count; i++)
        account->lines[i].meter.measured_s = time_s - account->first_time_s;
    if (time_s >= account->due_time_s) {
        begin_interval(account, time_s, job_s);
        account->seen = now;
    }
    return account->due_time_s;
}

size_t account_meter_count(const struct account *account)
{
    return account->line_count;
}

struct jm_meter account_meter(const struct account *account, size_t index)
{
    const struct line *line = &account->lines[index];
    struct jm_meter meter = line->meter;

    if ((index == SHARED_LINE && account->in.job->without_slurm)
        || (line >= energy_lines(account, 0) && meter.total == 0))
        meter.total = NAN;
    return meter;
}

static void add_rate(struct records *records, const char *key, double rate)
{
    if (!isnan(rate))
        records_add_attribute(records, key, "%.12g", rate);
}

void account_add_rates(const struct jm_rates *rates, struct records *records)
{
    add_rate(records, JM_KEY_PRICE_PER_KWH, rates->tariff.price_per_kwh);
    records_add_attribute(records, JM_KEY_CURRENCY, "%s",
                          rates->tariff.currency);
    add_rate(records, JM_KEY_PUE, rates->pue);
    add_rate(records, JM_KEY_CO2_KG_PER_KWH, rates->co2_kg_per_kwh);
}
