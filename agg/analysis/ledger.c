#include "agg/analysis/ledger.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A meter's first reading comes a little after its watch began. */
#define SLACK_SHARE 0.01
#define SLACK_MIN_S 0.5
/* Weights are integers, so that taking one away leaves no residue. */
#define WEIGHT_PER_CPU 1000
#define WEIGHT_MAX 1e9

/* A step's start or end. */
struct edge {
    double time_s;
    size_t step;
    int64_t weight; /* negative at the end */
};

static bool is_energy(const struct report_meter *meter)
{
    return meter->kind == JM_METER_ENERGY && meter->channel == JM_NONE;
}

static bool has_node_meter(const struct ledger_meter *meters, size_t count)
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

struct report_energy ledger_charge_node(struct ledger_meter *meters,
                                        size_t count, double span_s,
                                        unsigned *domains)
{
    struct report_energy sum = {NAN, JM_QUALITY_MISSING, false};
    double enough_s = span_s - fmax(SLACK_SHARE * span_s, SLACK_MIN_S);
    bool whole_node = has_node_meter(meters, count);
    bool gaps = false;

    for (size_t i = 0; i < count; i++) {
        struct report_meter *meter = &meters[i].row;
        bool term = is_term(meter, whole_node);

        meter->job_j = meter->kind == JM_METER_ENERGY ? meter->total : NAN;
        meter->in_total = term && !isnan(meter->total);
        if (term && !(meter->in_total && meter->measured_s >= enough_s))
            gaps = true;
        if (meter->in_total) {
            add_term(&sum, meter->job_j, meter->quality);
            *domains |= 1u << meter->domain;
        }
    }
    sum.partial = gaps && !isnan(sum.joules);
    return sum;
}

struct report_energy ledger_sum_nodes(const struct report_node *nodes,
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

void ledger_name_domains(unsigned domains, char *text, size_t size)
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

static double total_at(const struct ledger_meter *meter, double time_s)
{
    const struct ledger_point *points = meter->points.items;
    const struct ledger_point *before, *after;
    size_t low = 0, high = meter->points.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (points[middle].time_s <= time_s)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return 0;
    before = &points[low - 1];
    if (low == meter->points.count)
        return before->total;
    after = &points[low];
    return before->total
           + ledger_share(after->total - before->total, time_s - before->time_s,
                          after->time_s - before->time_s);
}

static double charged_at(const struct ledger_meter *meters, size_t count,
                         double time_s)
{
    double joules = 0;

    for (size_t i = 0; i < count; i++)
        if (meters[i].row.in_total)
            joules += total_at(&meters[i], time_s);
    return joules;
}

static int compare_edges(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;

    return a->time_s != b->time_s ? ARRAY_ORDER(a->time_s, b->time_s)
                                  : ARRAY_ORDER(a->step, b->step);
}

static size_t list_edges(struct ledger_step *steps, size_t count,
                         struct edge *edges)
{
    size_t used = 0;

    for (size_t i = 0; i < count; i++) {
        double duration_s = steps[i].end_time_s - steps[i].start_time_s;
        int64_t weight;

        steps[i].joules = 0;
        if (!(duration_s > 0))
            continue;
        weight = (int64_t)fmin(
            fmax(WEIGHT_PER_CPU * steps[i].cpu_s / duration_s, 1), WEIGHT_MAX);
        edges[used++] = (struct edge){steps[i].start_time_s, i, weight};
        edges[used++] = (struct edge){steps[i].end_time_s, i, -weight};
    }
    qsort(edges, used, sizeof(*edges), compare_edges);
    return used;
}

/* One sweep keeps the joules that a unit of weight has earned so far, so a
 * step's share is a difference of two values, however many steps overlap.
 */
int ledger_spread_steps(const struct ledger_meter *meters, size_t meter_count,
                        struct ledger_step *steps, size_t step_count)
{
    struct edge *edges = calloc(2 * step_count + 1, sizeof(*edges));
    double earned_j[2] = {0, 0}; /* indexed by `background` */
    int64_t running[2] = {0, 0};
    double before_j = 0;
    size_t edge_count;

    if (!edges)
        return -1;
    edge_count = list_edges(steps, step_count, edges);
    for (size_t i = 0; i < edge_count; i++) {
        struct ledger_step *step = &steps[edges[i].step];
        double now_j = charged_at(meters, meter_count, edges[i].time_s);
        bool payer = running[false] == 0;

        if (running[payer] > 0)
            earned_j[payer] += (now_j - before_j) / (double)running[payer];
        before_j = now_j;
        step->joules -= (double)edges[i].weight * earned_j[step->background];
        running[step->background] += edges[i].weight;
    }
    for (size_t i = 0; i < step_count; i++)
        if (!(steps[i].joules > 0))
            steps[i].joules = NAN;
    free(edges);
    return 0;
}

double ledger_share(double joules, double part, double whole)
{
    if (!(whole > 0) || isnan(part))
        return NAN;
    return joules * fmin(part / whole, 1);
}

enum jm_quality ledger_share_quality(double joules)
{
    return isnan(joules) ? JM_QUALITY_MISSING : JM_QUALITY_ESTIMATED;
}
