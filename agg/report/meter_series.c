#include "agg/report/meter_series.h"

#include <math.h>

#define POINTS_AT_ONCE 4096

/* False if the meter has no series, or is not wanted. */
static bool find_interval(const struct jm_source *source,
                          const struct report_meter *meter,
                          const struct report_meter_point *from,
                          const struct report_meter_point *to,
                          struct meter_interval *interval)
{
    const struct jm_metric *metric = jm_meter_metric(meter->kind);
    double measured_s = (double)to->measured_s - from->measured_s;
    double start_s =
        source->nodes[meter->node_row].start_time_s - source->job->start_time_s;

    *interval = (struct meter_interval){
        .meter = meter,
        .metric = metric,
        .from_s = start_s + from->elapsed_s,
        .to_s = start_s + to->elapsed_s,
        .value = measured_s > 0 ? (to->total - from->total) / measured_s : NAN,
    };
    return metric && metric->series && meter->channel == JM_NONE
           && interval->from_s < interval->to_s
           && (!source->wanted_nodes || source->wanted_nodes[meter->node_row]);
}

int meter_series_scan(const struct jm_source *source,
                      int (*visit)(void *context,
                                   const struct meter_interval *interval),
                      void *context, struct jm_error *error)
{
    struct report *report = source->report;
    const struct report_meter *meters =
        report_rows(report, REPORT_METERS, error);
    size_t total = report_count(report, REPORT_METER_POINTS);
    struct report_meter_point points[POINTS_AT_ONCE];
    struct report_meter_point last = {.meter_row = JM_NONE};
    struct meter_interval interval;

    for (size_t first = 0; meters && first < total; first += POINTS_AT_ONCE) {
        size_t count =
            total - first < POINTS_AT_ONCE ? total - first : POINTS_AT_ONCE;

        if (report_read(report, REPORT_METER_POINTS, first, count, points,
                        error)
            < 0)
            return -1;
        for (size_t i = 0; i < count; last = points[i++])
            if (points[i].meter_row == last.meter_row
                && find_interval(source, &meters[last.meter_row], &last,
                                 &points[i], &interval)
                && visit(context, &interval) < 0)
                return jm_fail(error, "not enough memory for the series: "
                                      "choose fewer nodes with --node");
    }
    return meters ? 0 : -1;
}
