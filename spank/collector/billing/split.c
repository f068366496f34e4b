#include "spank/collector/billing/split.h"

#include <math.h>
#include <stdbool.h>

/* Gives a CPU some weight even if no clock tick found it busy. */
#define CPU_WEIGHT_MIN_S 1e-6

static double allowed_weight(const struct split_package *package)
{
    return package->allowed_busy_s
           + CPU_WEIGHT_MIN_S * (double)package->allowed_count;
}

static double other_weight(const struct split_package *package)
{
    size_t count = package->cpu_count - package->allowed_count;

    return count ? fmax(package->busy_s - package->allowed_busy_s, 0)
                       + CPU_WEIGHT_MIN_S * (double)count
                 : 0;
}

void split_place_job(struct split *split, double job_s)
{
    double allowed = 0, other = 0, room_s = 0, fitting_s;

    for (size_t i = 0; i < split->package_count; i++) {
        const struct split_package *package = &split->packages[i];

        allowed += allowed_weight(package);
        other += other_weight(package);
        if (package->allowed_count > 0)
            room_s += package->allowed_busy_s + package->error_s;
    }
    fitting_s = other > 0 ? fmin(job_s, room_s) : job_s;
    for (size_t i = 0; i < split->package_count; i++) {
        struct split_package *package = &split->packages[i];

        package->job_s = 0;
        if (allowed > 0)
            package->job_s += fitting_s * allowed_weight(package) / allowed;
        if (other > 0)
            package->job_s +=
                (job_s - fitting_s) * other_weight(package) / other;
    }
}

/* The meter's own package, or all if it has none whose CPUs are known. */
static struct split_package load_behind(const struct split *split,
                                        const struct split_meter *meter)
{
    struct split_package all = {0};

    for (size_t i = 0; i < split->package_count; i++) {
        const struct split_package *package = &split->packages[i];

        if (meter->domain != JM_DOMAIN_NODE && package->index == meter->index)
            return *package;
        all.busy_s += package->busy_s;
        all.error_s += package->error_s;
        all.job_s += package->job_s;
    }
    return all;
}

static double sum_domain(const struct split *split, enum jm_domain domain)
{
    double joules = 0;

    for (size_t i = 0; i < split->meter_count; i++)
        if (split->meters[i].domain == domain)
            joules += split->meters[i].joules;
    return joules;
}

static bool is_socket(const struct split_meter *meter)
{
    return meter->domain == JM_DOMAIN_PACKAGE
           || meter->domain == JM_DOMAIN_DRAM;
}

/* The node's idle energy is laid evenly on the packages and the DRAM, and on
 * none beyond what it counted. Returns the level that this reaches.
 */
static double idle_level_j(const struct split *split)
{
    double level_j = 0;

    for (size_t round = 0; round < split->meter_count; round++) {
        double left_j = split->node_idle_j;
        size_t above = 0;

        for (size_t i = 0; i < split->meter_count; i++) {
            if (!is_socket(&split->meters[i]))
                continue;
            left_j -= fmin(split->meters[i].joules, level_j);
            above += split->meters[i].joules > level_j;
        }
        if (above == 0 || left_j <= 0)
            break;
        level_j += left_j / (double)above;
    }
    return level_j;
}

static void divide(const struct split *split, struct split_meter *meter,
                   double resting_j, double working_j)
{
    struct split_package load = load_behind(split, meter);
    double busy_s = fmax(load.busy_s, load.job_s);

    meter->idle_j = resting_j * (1 - split->allocated_share);
    if (busy_s > 0)
        meter->others_j =
            working_j * (1 - load.job_s / (busy_s + load.error_s));
    else
        meter->idle_j += working_j;
}

static double others_part_j(const struct split_meter *gpu)
{
    return gpu->joules * gpu->other_job_count / (gpu->other_job_count + 1);
}

static double sum_others_parts_j(const struct split *split)
{
    double joules = 0;

    for (size_t i = 0; i < split->meter_count; i++)
        joules += others_part_j(&split->meters[i]);
    return joules;
}

void split_energy(struct split *split)
{
    double gpu_j = sum_domain(split, JM_DOMAIN_GPU);
    double host_j = fmax(sum_domain(split, JM_DOMAIN_NODE) - gpu_j, 0);
    double socket_j = sum_domain(split, JM_DOMAIN_PACKAGE)
                      + sum_domain(split, JM_DOMAIN_DRAM);
    double whole_j = host_j > 0 ? host_j : socket_j;
    double idle_share = whole_j > 0 ? fmin(split->node_idle_j / whole_j, 1) : 0;
    double level_j = idle_level_j(split);

    for (size_t i = 0; i < split->meter_count; i++) {
        struct split_meter *meter = &split->meters[i];
        double joules = meter->domain == JM_DOMAIN_NODE
                            ? fmax(meter->joules - gpu_j, 0)
                            : meter->joules;
        double resting_j = host_j == 0 && is_socket(meter)
                               ? fmin(joules, level_j)
                               : joules * idle_share;

        meter->idle_j = 0;
        meter->others_j = others_part_j(meter);
        if (meter->domain != JM_DOMAIN_GPU)
            divide(split, meter, resting_j, joules - resting_j);
        if (meter->domain == JM_DOMAIN_NODE && meter->joules > 0)
            meter->others_j += sum_others_parts_j(split);
    }
}

/* Without a stated idle power, a job that is alone would pay for all the energy
 * under either policy. So its share is then that of the CPUs that it holds.
 */
static void split_by_policy(const struct split *split, bool by_share,
                            bool is_alone)
{
    struct split trial = *split;

    if (is_alone && (!by_share || split->allocated_share >= 1)) {
        for (size_t i = 0; i < split->meter_count; i++)
            split->meters[i].idle_j = split->meters[i].others_j = 0;
        return;
    }
    if (by_share && !(split->node_idle_j > 0))
        trial.node_idle_j = INFINITY;
    split_energy(&trial);
}

static double unpaid_j(const struct split_meter *meter)
{
    return meter->idle_j + meter->others_j;
}

/* The job's GPUs stay its own, since Slurm does not give them to another job.
 */
static void split_stopped(const struct split *split)
{
    struct split nothing_held = *split;

    for (size_t i = 0; i < split->meter_count; i++)
        split->meters[i].stopped_j = -unpaid_j(&split->meters[i]);
    nothing_held.node_idle_j = INFINITY;
    nothing_held.allocated_share = 0;
    split_energy(&nothing_held);
    for (size_t i = 0; i < split->meter_count; i++) {
        struct split_meter *meter = &split->meters[i];

        meter->others_j = unpaid_j(meter);
        meter->stopped_j += meter->others_j;
        meter->idle_j = meter->saving_j = 0;
    }
}

void split_charge(struct split *split, struct split_terms terms)
{
    double sign = terms.charges_share ? 1 : -1;

    split_by_policy(split, !terms.charges_share, terms.is_alone);
    for (size_t i = 0; i < split->meter_count; i++)
        split->meters[i].saving_j = -sign * unpaid_j(&split->meters[i]);
    split_by_policy(split, terms.charges_share, terms.is_alone);
    for (size_t i = 0; i < split->meter_count; i++) {
        split->meters[i].saving_j += sign * unpaid_j(&split->meters[i]);
        split->meters[i].stopped_j = 0;
    }
    if (terms.is_stopped)
        split_stopped(split);
}
