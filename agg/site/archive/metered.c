#include "agg/site/archive/metered.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "agg/analysis/known.h"

#define PAID_IN_FULL 0.9999
#define PRIVATE_SOURCE "nvml"

static int run_out_of_memory(struct jm_error *error)
{
    return jm_fail(error, "not enough memory for an accounting row");
}

static int add_point(struct array *curve, double time_s, double joules)
{
    struct curve_point point = {time_s, joules};

    return array_append(curve, &point, sizeof(point), 1) ? 0 : -1;
}

int metered_job_curve(struct report *report, struct array *curve,
                      struct jm_error *error)
{
    const struct report_energy_point *points =
        report_rows(report, REPORT_ENERGY_POINTS, error);
    double start_time_s = report_job(report)->start_time_s;

    for (size_t i = 0; points && i < report_count(report, REPORT_ENERGY_POINTS);
         i++)
        if (add_point(curve, start_time_s + points[i].elapsed_s,
                      points[i].energy_j)
            < 0)
            return run_out_of_memory(error);
    return points ? 0 : -1;
}

static int add_series(struct report *report, const struct report_node *node,
                      size_t meter_row, struct curve_sum *sum,
                      struct jm_error *error)
{
    struct report_meter_point *points;
    struct array curve = {0};
    size_t first, count;
    int result;

    if (report_find(report, REPORT_METER_POINTS, (int32_t)meter_row, &first,
                    &count, error)
        < 0)
        return -1;
    points = calloc(count + 1, sizeof(*points));
    if (!points)
        return run_out_of_memory(error);
    result =
        report_read(report, REPORT_METER_POINTS, first, count, points, error);
    for (size_t i = 0; result == 0 && i < count; i++)
        if (add_point(&curve, node->start_time_s + points[i].elapsed_s,
                      points[i].total)
            < 0)
            result = run_out_of_memory(error);
    if (result == 0 && curve_sum_add(sum, &curve) < 0)
        result = run_out_of_memory(error);
    array_release(&curve);
    free(points);
    return result;
}

static bool has_energy(const struct report_meter *meter, enum jm_domain domain)
{
    return meter->kind == JM_METER_ENERGY && meter->channel == JM_NONE
           && meter->domain == (int32_t)domain && !isnan(meter->total);
}

/* An NVIDIA GPU is opened only for the jobs that hold it. */
static bool is_private(const struct report_meter *meter)
{
    return has_energy(meter, JM_DOMAIN_GPU)
           && strcmp(meter->source, PRIVATE_SOURCE) == 0;
}

/* The node's meter covers all, even if the job was charged by other meters.
 * Without it, the GPUs of other jobs must be added.
 */
static bool is_term(const struct report_meter *meter, bool has_node_meter)
{
    if (has_node_meter)
        return has_energy(meter, JM_DOMAIN_NODE);
    return (meter->in_total || has_energy(meter, JM_DOMAIN_GPU))
           && !is_private(meter);
}

/* The meters are in order of their nodes. */
static size_t first_meter(const struct report_meter *meters, size_t count,
                          int32_t node_row)
{
    size_t low = 0;

    while (low < count) {
        size_t middle = low + (count - low) / 2;

        if (meters[middle].node_row < node_row)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

int metered_node(struct report *report, const struct report_node *node,
                 int32_t node_row, struct metered_node *metered,
                 struct jm_error *error)
{
    const struct report_meter *meters =
        report_rows(report, REPORT_METERS, error);
    size_t count = report_count(report, REPORT_METERS), first, end;
    struct curve_sum sum = {0};
    bool has_node_meter = false;
    int result = 0;

    if (!meters)
        return -1;
    first = first_meter(meters, count, node_row);
    end = first_meter(meters, count, node_row + 1);
    *metered = (struct metered_node){.common_j = NAN, .private_j = NAN};
    for (size_t i = first; i < end; i++)
        has_node_meter |= has_energy(&meters[i], JM_DOMAIN_NODE);
    for (size_t i = first; i < end; i++) {
        if (is_term(&meters[i], has_node_meter))
            known_add(&metered->common_j, meters[i].total);
        else if (!has_node_meter && meters[i].in_total)
            known_add(&metered->private_j, meters[i].job_j);
    }
    if (!(node->energy.joules - fmax(metered->private_j, 0)
          < PAID_IN_FULL * metered->common_j))
        return 0;
    for (size_t i = first; i < end && result == 0; i++)
        if (is_term(&meters[i], has_node_meter))
            result = add_series(report, node, i, &sum, error);
    if (curve_sum_finish(&sum, &metered->curve) < 0)
        result = run_out_of_memory(error);
    if (result < 0)
        array_release(&metered->curve);
    return result;
}
