#include "spank/collector/billing/attribution.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "spank/collector/billing/gpu_allocation.h"
#include "spank/collector/billing/job_cpu.h"
#include "spank/collector/billing/neighbours.h"
#include "spank/collector/billing/split.h"

/* The derived meters are in this order: the shared time; busy and job CPU time
 * for each package; and idle and others' energy for each energy meter.
 */
#define SHARED_METER 0
/* A job that uses more of one CPU than this is not suspended. */
#define STOPPED_CPU_MAX 0.05
/* A meter's steps would distort the power of a shorter interval. */
#define WHOLE_INTERVAL_MIN_S 0.9

struct derived_meter {
    struct jm_meter meter;
    double closed; /* the total of the intervals that have ended */
};

struct energy {
    size_t meter_index;
    double start_j;
    struct jm_meter_bill closed; /* of the intervals that have ended */
};

/* Each `start` is a running sum at the start of the open interval. */
struct attribution {
    struct attribution_inputs in;
    struct neighbours neighbours;
    struct job_cpu *job_cpu;
    struct split split;
    struct energy *energies; /* one for each of the split's meters */
    struct cpu_time *start_cpus;
    size_t cpu_count;
    struct derived_meter *derived;
    size_t derived_count;
    double first_time_s; /* NaN until the first update */
    double start_time_s;
    double due_time_s;
    double start_job_s;
    double stopped_s;            /* of the open interval */
    struct neighbours_seen seen; /* at any time in the open interval */
};

static struct derived_meter *
package_meters(const struct attribution *attribution, size_t index)
{
    return &attribution->derived[SHARED_METER + 1 + 2 * index];
}

static struct derived_meter *
energy_meters(const struct attribution *attribution, size_t index)
{
    return package_meters(attribution,
                          attribution->split.package_count + index);
}

static void add_meter(struct attribution *attribution, enum jm_meter_kind kind,
                      enum jm_domain domain, int32_t index, const char *source)
{
    struct jm_meter *meter =
        &attribution->derived[attribution->derived_count++].meter;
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

static void list_meters(struct attribution *attribution)
{
    struct split *split = &attribution->split;

    add_meter(attribution, JM_METER_SHARED, JM_DOMAIN_NODE, 0, "slurm");
    for (size_t i = 0; i < attribution->cpu_count; i++) {
        int32_t index = cpu_use_get(attribution->in.cpu_use, i).package;

        if (has_package(split, index))
            continue;
        split->packages[split->package_count++].index = index;
        add_meter(attribution, JM_METER_BUSY_CPU, JM_DOMAIN_PACKAGE, index,
                  "proc");
        add_meter(attribution, JM_METER_JOB_CPU, JM_DOMAIN_PACKAGE, index,
                  "ledger");
    }
    for (size_t i = 0; i < meters_count(attribution->in.meters); i++) {
        struct jm_meter meter = meters_get(attribution->in.meters, i);

        if (meter.kind != JM_METER_ENERGY || meter.channel != JM_NONE)
            continue;
        attribution->energies[split->meter_count] = (struct energy){
            .meter_index = i,
            .closed = {
                .domain = meter.domain, .index = meter.index, .least_w = NAN}};
        split->meters[split->meter_count++] =
            (struct split_meter){.domain = meter.domain, .index = meter.index};
        add_meter(attribution, JM_METER_IDLE_ENERGY, meter.domain, meter.index,
                  "ledger");
        add_meter(attribution, JM_METER_OTHERS_ENERGY, meter.domain,
                  meter.index, "ledger");
    }
}

struct attribution *attribution_create(const struct attribution_inputs *inputs)
{
    struct attribution *attribution = calloc(1, sizeof(*attribution));
    size_t cpus = cpu_use_count(inputs->cpu_use);
    size_t meters = meters_count(inputs->meters);

    if (!attribution)
        return NULL;
    *attribution = (struct attribution){
        .in = *inputs,
        .neighbours = {.presence_fd = -1, .kernel_fd = -1},
        .job_cpu = job_cpu_create(),
        .split.packages = calloc(cpus + 1, sizeof(struct split_package)),
        .split.meters = calloc(meters + 1, sizeof(struct split_meter)),
        .energies = calloc(meters + 1, sizeof(struct energy)),
        .start_cpus = calloc(cpus + 1, sizeof(struct cpu_time)),
        .cpu_count = cpus,
        .derived =
            calloc(1 + 2 * (cpus + meters), sizeof(struct derived_meter)),
        .first_time_s = NAN,
    };
    if (!attribution->job_cpu || !attribution->split.packages
        || !attribution->split.meters || !attribution->energies
        || !attribution->start_cpus || !attribution->derived) {
        attribution_destroy(attribution);
        return NULL;
    }
    list_meters(attribution);
    if (!inputs->job->without_slurm)
        neighbours_open(&attribution->neighbours, inputs->spool,
                        &inputs->job->facts, inputs->notes);
    return attribution;
}

void attribution_destroy(struct attribution *attribution)
{
    if (!attribution)
        return;
    neighbours_close(&attribution->neighbours);
    job_cpu_destroy(attribution->job_cpu);
    free(attribution->split.packages);
    free(attribution->split.meters);
    free(attribution->energies);
    free(attribution->start_cpus);
    free(attribution->derived);
    free(attribution);
}

static uint32_t allocated_cpus(const struct attribution *attribution)
{
    return job_allocated_cpus(attribution->in.job, attribution->in.machine);
}

static size_t node_cpus(const struct jm_config *config,
                        const struct machine *machine)
{
    return config->slurm_cpus ? config->slurm_cpus
                              : cpu_list_count(&machine->online_cpus);
}

/* A job whose CPUs are unknown holds the node if it is alone, and else nothing.
 * Slurm can hand out more CPUs than there are.
 */
static double allocated_share(const struct attribution *attribution)
{
    double own_cpus = allocated_cpus(attribution);

    if (own_cpus == 0)
        return !attribution->seen.any;
    return own_cpus
           / fmax((double)node_cpus(attribution->in.config,
                                    attribution->in.machine),
                  own_cpus + attribution->seen.allocated_cpus);
}

static struct neighbours_seen look(struct attribution *attribution)
{
    struct neighbours_seen now = {0};

    if (!attribution->in.job->without_slurm)
        now = neighbours_look(&attribution->neighbours);
    attribution->seen.any |= now.any || now.visited;
    if (now.allocated_cpus > attribution->seen.allocated_cpus)
        attribution->seen.allocated_cpus = now.allocated_cpus;
    return now;
}

void attribution_begin_task(struct attribution *attribution, pid_t pid)
{
    /* Only a step knows the allocation. */
    neighbours_tell(&attribution->neighbours, allocated_cpus(attribution));
    job_cpu_begin_task(attribution->job_cpu, pid);
}

void attribution_begin_extern_step(struct attribution *attribution,
                                   pid_t slurmstepd)
{
    neighbours_tell(&attribution->neighbours, allocated_cpus(attribution));
    job_cpu_begin_extern_step(attribution->job_cpu, slurmstepd);
}

void attribution_end_task(struct attribution *attribution, pid_t pid)
{
    job_cpu_end_task(attribution->job_cpu, pid);
}

void attribution_leave(struct attribution *attribution)
{
    neighbours_close(&attribution->neighbours);
}

/* /proc/stat gives a package's busy time in two ways: as its busy ticks, and as
 * wall time less its idle ticks. Both are accurate only to a tick. Too small a
 * figure would let the jobs' shares add up to more than the meter. So we take
 * the larger, and allow an error of one tick for each busy CPU.
 */
static void measure_package(const struct attribution *attribution,
                            struct split_package *package)
{
    const double tick_s = 1 / (double)sysconf(_SC_CLK_TCK);
    double awake_s = 0;

    *package = (struct split_package){.index = package->index};
    for (size_t i = 0; i < attribution->cpu_count; i++) {
        struct cpu_time now = cpu_use_get(attribution->in.cpu_use, i);
        double busy_s = now.ticked_s - attribution->start_cpus[i].ticked_s;
        double error_s = busy_s > 0 ? tick_s : 0;

        if (now.package != package->index)
            continue;
        awake_s += now.awake_s - attribution->start_cpus[i].awake_s;
        package->busy_s += busy_s;
        package->error_s += error_s;
        package->cpu_count++;
        if (cpu_list_has(attribution->in.used_cpus, now.cpu)) {
            package->allowed_busy_s += busy_s + error_s;
            package->allowed_count++;
        }
    }
    package->busy_s = fmax(package->busy_s, awake_s);
    package->error_s = fmax(package->error_s, tick_s);
}

static double energy_j(const struct attribution *attribution, size_t index)
{
    size_t meter_index = attribution->energies[index].meter_index;

    return fmax(meters_get(attribution->in.meters, meter_index).total, 0);
}

static void extend(struct derived_meter *derived, double increase)
{
    derived->meter.total = derived->closed + increase;
}

static void split_cpu(struct attribution *attribution, double job_s)
{
    struct split *split = &attribution->split;

    for (size_t i = 0; i < split->package_count; i++)
        measure_package(attribution, &split->packages[i]);
    split_place_job(split, job_s - attribution->start_job_s);
    for (size_t i = 0; i < split->package_count; i++) {
        const struct split_package *package = &split->packages[i];

        extend(&package_meters(attribution, i)[0],
               fmax(package->busy_s, package->job_s));
        extend(&package_meters(attribution, i)[1], package->job_s);
    }
}

static void find_gpu_sharers(struct attribution *attribution)
{
    const struct attribution_inputs *in = &attribution->in;
    unsigned counts[JM_GPUS_MAX];

    if (!*in->job->facts.gpus)
        return;
    gpu_allocation_count_others(in->spool->base_fd, in->job->facts.id, counts);
    for (size_t i = 0; i < attribution->split.meter_count; i++) {
        struct jm_meter meter =
            meters_get(in->meters, attribution->energies[i].meter_index);

        if (meter.domain == JM_DOMAIN_GPU && meter.index != JM_NONE
            && !(meter.flags & JM_METER_FOREIGN))
            attribution->split.meters[i].other_job_count = counts[meter.index];
    }
}

static void split_meters(struct attribution *attribution, double duration_s)
{
    struct split *split = &attribution->split;

    split->node_idle_j = attribution->in.config->idle_watts * duration_s;
    split->allocated_share = allocated_share(attribution);
    for (size_t i = 0; i < split->meter_count; i++)
        split->meters[i].joules =
            meters_is_spare(attribution->in.meters,
                            attribution->energies[i].meter_index)
                ? 0
                : fmax(energy_j(attribution, i)
                           - attribution->energies[i].start_j,
                       0);
    find_gpu_sharers(attribution);
    split_charge(split,
                 (struct split_terms){
                     .charges_share = attribution->in.config->charges_share,
                     .is_alone = !attribution->seen.any,
                     .is_stopped = attribution->stopped_s > 0});
    extend(&attribution->derived[SHARED_METER],
           attribution->seen.any ? duration_s : 0);
    for (size_t i = 0; i < split->meter_count; i++) {
        extend(&energy_meters(attribution, i)[0], split->meters[i].idle_j);
        extend(&energy_meters(attribution, i)[1], split->meters[i].others_j);
    }
}

/* With the open interval. */
static struct jm_meter_bill bill_of(const struct attribution *attribution,
                                    size_t index)
{
    struct jm_meter_bill bill = attribution->energies[index].closed;

    bill.saving_j += attribution->split.meters[index].saving_j;
    bill.stopped_j += attribution->split.meters[index].stopped_j;
    bill.stopped_s += attribution->stopped_s;
    return bill;
}

static void close_bills(struct attribution *attribution, double duration_s)
{
    for (size_t i = 0; i < attribution->split.meter_count; i++) {
        struct split_meter *meter = &attribution->split.meters[i];
        struct jm_meter_bill bill = bill_of(attribution, i);

        if (duration_s >= WHOLE_INTERVAL_MIN_S && meter->joules > 0)
            bill.least_w = fmin(bill.least_w, meter->joules / duration_s);
        attribution->energies[i].closed = bill;
        meter->saving_j = meter->stopped_j = 0;
    }
    attribution->stopped_s = 0;
}

static void begin_interval(struct attribution *attribution, double time_s,
                           double job_s)
{
    double length_s = ceil(fmax(attribution->in.config->min_interval_s, 1));

    close_bills(attribution, time_s - attribution->start_time_s);
    for (size_t i = 0; i < attribution->derived_count; i++)
        attribution->derived[i].closed = attribution->derived[i].meter.total;
    for (size_t i = 0; i < attribution->cpu_count; i++)
        attribution->start_cpus[i] = cpu_use_get(attribution->in.cpu_use, i);
    for (size_t i = 0; i < attribution->split.meter_count; i++)
        attribution->energies[i].start_j = energy_j(attribution, i);
    attribution->start_job_s = job_s;
    attribution->start_time_s = time_s;
    attribution->due_time_s = (floor(time_s / length_s) + 1) * length_s;
}

/* Within an interval, each update replaces the one before. */
double attribution_update(struct attribution *attribution, double time_s)
{
    struct neighbours_seen now = look(attribution);
    double duration_s = time_s - attribution->start_time_s;
    bool is_stopped = !attribution->in.job->without_slurm
                      && job_cpu_has_stopped_task(attribution->job_cpu);
    double job_s = job_cpu_read_s(attribution->job_cpu,
                                  attribution->seen.any || is_stopped
                                      || allocated_share(attribution) < 1);

    is_stopped &=
        job_s - attribution->start_job_s < STOPPED_CPU_MAX * duration_s;
    neighbours_tell_suspended(&attribution->neighbours, is_stopped);
    if (isnan(attribution->first_time_s)) {
        attribution->first_time_s = time_s;
    } else {
        split_cpu(attribution, job_s);
        attribution->stopped_s = is_stopped ? duration_s : 0;
        split_meters(attribution, duration_s);
    }
    for (size_t i = 0; i < attribution->derived_count; i++)
        attribution->derived[i].meter.measured_s =
            time_s - attribution->first_time_s;
    if (time_s >= attribution->due_time_s) {
        begin_interval(attribution, time_s, job_s);
        attribution->seen = now;
    }
    return attribution->due_time_s;
}

size_t attribution_meter_count(const struct attribution *attribution)
{
    return attribution->derived_count;
}

struct jm_meter attribution_meter(const struct attribution *attribution,
                                  size_t index)
{
    const struct derived_meter *derived = &attribution->derived[index];
    struct jm_meter meter = derived->meter;

    if ((index == SHARED_METER && attribution->in.job->without_slurm)
        || (derived >= energy_meters(attribution, 0) && meter.total == 0))
        meter.total = NAN;
    return meter;
}

void attribution_add_records(const struct attribution *attribution,
                             struct records *records)
{
    size_t count = attribution->split.meter_count;
    struct jm_meter_bill *bills = calloc(count + 1, sizeof(*bills));

    for (size_t i = 0; bills && i < count; i++)
        bills[i] = bill_of(attribution, i);
    if (bills)
        records_add(records, JM_RECORD_METER_BILLS, bills, sizeof(*bills),
                    count);
    free(bills);
}

static void add_rate(struct records *records, const char *key, double rate)
{
    if (!isnan(rate))
        records_add_attribute(records, key, "%.12g", rate);
}

void attribution_add_terms(const struct jm_config *config,
                           const struct machine *machine,
                           struct records *records)
{
    const struct jm_rates *rates = &config->rates;

    records_add_attribute(records, JM_KEY_CHARGE, "%s",
                          config->charges_share ? JM_CHARGE_SHARE
                                                : JM_CHARGE_NODE);
    records_add_attribute(records, JM_KEY_NODE_CPUS, "%zu",
                          node_cpus(config, machine));
    add_rate(records, JM_KEY_PRICE_PER_KWH, rates->tariff.price_per_kwh);
    records_add_attribute(records, JM_KEY_CURRENCY, "%s",
                          rates->tariff.currency);
    add_rate(records, JM_KEY_PUE, rates->pue);
    add_rate(records, JM_KEY_CO2_KG_PER_KWH, rates->co2_kg_per_kwh);
    records_add_attribute(records, JM_KEY_TARIFF_FILE, "%s",
                          rates->tariff_file);
    records_add_attribute(records, JM_KEY_GRID_INTENSITY_FILE, "%s",
                          rates->grid_intensity_file);
}
