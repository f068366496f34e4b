/* What a row of jm/metric_table.h says, and the numbers of the rows. */
#ifndef JM_METRICS_H
#define JM_METRICS_H

#include <stdbool.h>

#include "jm/metric_table.h"

/* How a metric's readings become one figure. */
enum jm_accumulation {
    JM_COUNTER, /* the readings only grow, and the figure is the growth */
    JM_GAUGE,   /* the figure is their mean over time; only for a node */
    JM_PEAK,    /* the figure is the highest of them */
};

struct jm_metric {
    const char *name; /* it ends with its unit, as in "_bytes" */
    /* "B", "J", "s", "W", "Hz", "count", or "share" for a figure from 0 to 1.
     * The meters of a share are averaged, and all others are added up.
     */
    const char *unit;
    const char *label; /* for a heading or a legend */
    const char *description;
    enum jm_accumulation accumulation;
    /* A reading is plausible from 0 to here. For a node's counter, this limits
     * the growth in one second instead.
     */
    double max;
    /* Whether it may stay at zero. If not, a meter that does so is broken. */
    bool may_rest;
    /* Of a node's metric; either may be NULL. The series of a counter is its
     * rate. Metrics with the same title share a chart, and must share a unit.
     */
    const char *series;
    const char *chart;
};

#define JM_METER_KINDS(ROW) JM_ANALYSED_METERS(ROW) JM_NODE_METRICS(ROW)

// clang-format off
#define JM_AS_METER_KIND(id, ...) JM_METER_##id,
enum jm_meter_kind { JM_METER_KINDS(JM_AS_METER_KIND) JM_METER_KIND_COUNT };

#define JM_AS_DOMAIN(id, ...) JM_DOMAIN_##id,
enum jm_domain { JM_DOMAINS(JM_AS_DOMAIN) JM_DOMAIN_COUNT };

#define JM_AS_RANK_METRIC(id, ...) JM_RANK_METRIC_##id,
enum jm_rank_metric { JM_RANK_METRICS(JM_AS_RANK_METRIC) JM_RANK_METRIC_COUNT };
// clang-format on

extern const struct jm_metric jm_meter_metrics[JM_METER_KIND_COUNT];
extern const struct jm_metric jm_rank_metrics[JM_RANK_METRIC_COUNT];
extern const char *const jm_domain_names[JM_DOMAIN_COUNT];

/* NULL for a kind that this release does not know. */
const struct jm_metric *jm_meter_metric(int kind);

/* Whether a reading lies in the metric's range. NaN does not. */
bool jm_metric_allows(const struct jm_metric *metric, double reading);

/* One figure for `count` meters, from the sum of their figures. */
double jm_metric_combine(const struct jm_metric *metric, double sum,
                         double count);

/* The unit of its series, such as "W" for a counter of joules. */
const char *jm_metric_series_unit(const struct jm_metric *metric);

#endif
