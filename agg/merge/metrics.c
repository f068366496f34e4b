#include "agg/merge/metrics.h"

#include <math.h>
#include <string.h>

/* A meter of a gauge holds the integral of its readings over time. */
double metrics_meter_figure(const struct report_meter *meter)
{
    switch (jm_meter_metrics[meter->kind].accumulation) {
    case JM_GAUGE:
        return part_amount(meter->total / meter->measured_s);
    case JM_PEAK:
        return meter->peak;
    default:
        return meter->total;
    }
}

static double node_figure(const struct node *node, enum jm_meter_kind kind)
{
    double sum = 0, count = 0;

    for (size_t i = 0; i < node->meters.rows.count; i++) {
        const struct charge_meter *meter = dict_at(&node->meters, i);

        if (meter->row.kind == (int32_t)kind && meter->row.channel == JM_NONE
            && !meter->foreign) {
            sum += metrics_meter_figure(&meter->row);
            count++;
        }
    }
    return count > 0 ? jm_metric_combine(&jm_meter_metrics[kind], sum, count)
                     : NAN;
}

void metrics_describe_node(struct node *node)
{
#define SET_FIELD(id, name, ...)                                               \
    node->row.name = node_figure(node, JM_METER_##id);
    JM_NODE_METRICS(SET_FIELD)
#undef SET_FIELD
}

void metrics_describe_rank(struct job_tables *job, struct array *values,
                           struct report_rank *row)
{
#define AS_FIELD(id, name, ...) &row->name,
    double *const fields[] = {JM_RANK_METRICS(AS_FIELD)};
#undef AS_FIELD

    for (size_t i = 0; i < values->count; i++) {
        struct jm_metric_value *given =
            (struct jm_metric_value *)values->items + i;
        const char *name = part_clean_text(given->name, sizeof(given->name));
        size_t known = 0;

        while (known < JM_RANK_METRIC_COUNT
               && strcmp(name, jm_rank_metrics[known].name) != 0)
            known++;
        if (known == JM_RANK_METRIC_COUNT)
            job_note_unknown(job, row->node_row, "the rank metric '%s'", name);
        else if (jm_metric_allows(&jm_rank_metrics[known], given->value))
            *fields[known] = given->value;
    }
}
