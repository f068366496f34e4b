#include "jm/metrics.h"

#include <assert.h>
#include <string.h>

#include "jm/record.h"

#define AS_METRIC(id, name, ...) {#name, __VA_ARGS__},
#define AS_NAME(id, name) #name,

#define CHECK_NAME(id, text, ...)                                              \
    static_assert(sizeof(#text) <= sizeof((struct jm_metric_value){0}.name),   \
                  #text " is too long for a part");

JM_RANK_METRICS(CHECK_NAME)

const struct jm_metric jm_meter_metrics[] = {JM_METER_KINDS(AS_METRIC)};
const struct jm_metric jm_rank_metrics[] = {JM_RANK_METRICS(AS_METRIC)};
const char *const jm_domain_names[] = {JM_DOMAINS(AS_NAME)};

const struct jm_metric *jm_meter_metric(int kind)
{
    return kind >= 0 && kind < JM_METER_KIND_COUNT ? &jm_meter_metrics[kind]
                                                   : NULL;
}

bool jm_metric_allows(const struct jm_metric *metric, double reading)
{
    return reading >= 0 && reading <= metric->max;
}

double jm_metric_combine(const struct jm_metric *metric, double sum,
                         double count)
{
    return strcmp(metric->unit, "share") == 0 ? sum / count : sum;
}

const char *jm_metric_series_unit(const struct jm_metric *metric)
{
    if (metric->accumulation != JM_COUNTER)
        return metric->unit;
    if (strcmp(metric->unit, "J") == 0)
        return "W";
    if (strcmp(metric->unit, "B") == 0)
        return "B/s";
    return strcmp(metric->unit, "s") == 0 ? "1" : "1/s";
}
