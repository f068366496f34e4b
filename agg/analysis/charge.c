#include "agg/analysis/charge.h"

#include <math.h>
#include <stdio.h>

/* A meter's first reading comes a little after its sampler began. */
#define SLACK_SHARE 0.01
#define SLACK_MIN_S 0.5

static bool is_energy(const struct report_meter *meter)
{
    return meter->kind == JM_METER_ENERGY && meter->channel == JM_NONE;
}

static bool has_node_meter(const struct charge_meter *meters, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct report_meter *meter = &meters[i].row;

        if (is_energy(meter) && meter->domain == JM_DOMAIN_NODE
            && !isnan(meter->total))
            return true;
    }
    return false;
}

static bool is_term(const struct report_meter *meter, bool whole_node)
{
    if (!is_energy(meter))
        return false;
    if (whole_node)
        return meter->domain == JM_DOMAIN_NODE;
    return meter->domain == JM_DOMAIN_PACKAGE || meter->domain == JM_DOMAIN_DRAM
           || meter->domain == JM_DOMAIN_GPU;
}

static void add_term(struct report_energy *sum, double joules, int32_t quality)
{
    if (isnan(sum->joules)) {
        sum->joules = joules;
        sum->quality = quality;
        return;
    }
    sum->joules += joules;
    if (quality > sum->quality)
        sum->quality = quality;
}

/* Returns the joules of `whole` that the collector recorded as not the job's,
 * in the derived meter of that kind. Marks that meter as one to subtract.
 */
static double take_derived(struct charge_meter *meters, size_t count,
                           const struct report_meter *whole,
                           enum jm_meter_kind kind)
{
    for (size_t i = 0; i < count; i++) {
        const struct report_meter *derived = &meters[i].row;

        if (derived->kind == (int32_t)kind && derived->domain == whole->domain
            && derived->index == whole->index && !isnan(derived->total)) {
            meters[i].sign = whole->in_total ? -1 : 0;
            return derived->total;
        }
    }
    return 0;
}

/* Where Slurm does not manage GPUs, no job is given any, and each can use all.
 * But a job that pays only for its share of the node pays for none.
 */
static bool is_alone_without_gpus(const struct charge_meter *meters,
                                  size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct report_meter *meter = &meters[i].row;

        if ((is_energy(meter) && meter->domain == JM_DOMAIN_GPU
             && !meters[i].foreign)
            || (meter->kind == JM_METER_IDLE_ENERGY && meter->total > 0))
            return false;
    }
    return !(charge_shared_s(meters, count) > 0);
}

/* NVIDIA's GPUs are read only for their own job. On a shared node, the node's
 * meter then holds other jobs' GPUs, which cannot be taken out of it. The job's
 * own parts give a fairer bill.
 */
static bool hides_others_gpus(const struct charge_meter *meters, size_t count)
{
    bool has_unread_gpu = false, has_package = false;

    for (size_t i = 0; i < count; i++) {
        const struct report_meter *meter = &meters[i].row;

        if (!is_energy(meter))
            continue;
        has_unread_gpu |= meters[i].foreign && isnan(meter->total);
        has_package |=
            meter->domain == JM_DOMAIN_PACKAGE && !isnan(meter->total);
    }
    return has_unread_gpu && has_package && charge_shared_s(meters, count) > 0;
}

static double take_foreign_gpus(struct charge_meter *meters, size_t count)
{
    double joules = 0;

    for (size_t i = 0; i < count; i++) {
        if (meters[i].foreign && is_energy(&meters[i].row)
            && !isnan(meters[i].row.total)) {
            meters[i].sign = -1;
            joules += meters[i].row.total;
        }
    }
    return joules;
}

static void divide(struct charge_meter *meters, size_t count,
                   struct charge_meter *meter, double foreign_j)
{
    struct report_meter *row = &meter->row;
    double others_j = meter->foreign ? row->total : foreign_j;

    others_j += take_derived(meters, count, row, JM_METER_OTHERS_ENERGY);
    row->others_j = fmin(others_j, row->total);
    row->idle_j = fmin(take_derived(meters, count, row, JM_METER_IDLE_ENERGY),
                       row->total - row->others_j);
    row->job_j = row->total - row->others_j - row->idle_j;
}

double charge_shared_s(const struct charge_meter *meters, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (meters[i].row.kind == JM_METER_SHARED)
            return meters[i].row.total;
    return NAN;
}

struct report_energy charge_node(struct charge_meter *meters, size_t count,
                                 double span_s, unsigned *domains)
{
    struct report_energy sum = {NAN, JM_QUALITY_MISSING, false};
    double enough_s = span_s - fmax(SLACK_SHARE * span_s, SLACK_MIN_S);
    bool whole_node =
        has_node_meter(meters, count) && !hides_others_gpus(meters, count);
    double foreign_j;
    bool gaps = false;

    for (size_t i = 0; i < count; i++)
        meters[i].sign = 0;
    foreign_j = whole_node && !is_alone_without_gpus(meters, count)
                    ? take_foreign_gpus(meters, count)
                    : 0;
    for (size_t i = 0; i < count; i++) {
        struct report_meter *meter = &meters[i].row;
        bool term = is_term(meter, whole_node) && !meters[i].foreign;

        meter->job_j = meter->idle_j = meter->others_j = NAN;
        meter->in_total = term && !isnan(meter->total);
        if (term
            && !(meter->in_total
                 && meter->measured_s + meters[i].prolog_s >= enough_s))
            gaps = true;
        gaps |= term && meters[i].faulty;
        if (meter->kind == JM_METER_ENERGY && !isnan(meter->total))
            divide(meters, count, &meters[i], term ? foreign_j : 0);
        if (meter->in_total) {
            meters[i].sign = 1;
            foreign_j = 0;
            add_term(&sum, meter->job_j, meter->quality);
            *domains |= 1u << meter->domain;
        }
    }
    if (charge_shared_s(meters, count) > 0 && !isnan(sum.joules))
        sum.quality = JM_QUALITY_ESTIMATED;
    sum.partial = gaps && !isnan(sum.joules);
    return sum;
}

struct report_energy charge_sum_nodes(const struct report_node *nodes,
                                      size_t count, size_t node_count)
{
    struct report_energy sum = {NAN, JM_QUALITY_MISSING, false};
    size_t whole = 0;

    for (size_t i = 0; i < count; i++) {
        if (isnan(nodes[i].energy.joules))
            continue;
        add_term(&sum, nodes[i].energy.joules, nodes[i].energy.quality);
        whole += !nodes[i].energy.partial;
    }
    sum.partial = whole < node_count && !isnan(sum.joules);
    return sum;
}

void charge_name_domains(unsigned domains, char *text, size_t size)
{
    const char *separator = "";
    size_t used = 0;

    text[0] = '\0';
    for (int domain = 0; domain <= JM_DOMAIN_UNCORE && used < size; domain++) {
        if (!(domains & 1u << domain))
            continue;
        used += (size_t)snprintf(text + used, size - used, "%s%s", separator,
                                 report_domain_name(domain));
        /* The others then come from nodes that lack a node meter. */
        separator = domain == JM_DOMAIN_NODE ? " or " : "+";
    }
}

bool charge_was_suspended(const struct report_job *job)
{
    return job->suspended_s > SLACK_SHARE * job->elapsed_s;
}

static double building_kwh(const struct report_job *job, double joules)
{
    return joules / CHARGE_JOULES_PER_KWH * (isnan(job->pue) ? 1 : job->pue);
}

double charge_cost(const struct report_job *job, double joules)
{
    return building_kwh(job, joules) * job->price_per_kwh;
}

double charge_co2_kg(const struct report_job *job, double joules)
{
    return building_kwh(job, joules) * job->co2_kg_per_kwh;
}
