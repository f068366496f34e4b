/* Reads the meters' points as series: a value for each interval between two
 * samples. It is the rate of a counter, or the mean of a gauge.
 */
#ifndef AGG_REPORT_METER_SERIES_H
#define AGG_REPORT_METER_SERIES_H

#include "agg/report/source.h"

struct meter_interval {
    const struct report_meter *meter;
    const struct jm_metric *metric;
    double from_s, to_s; /* since the job's start */
    double value;        /* NaN if none of the interval was measured */
};

/* Shows `visit` the intervals of each meter that has a series, by node, meter
 * and time. Memory channels have none. Only the source's wanted nodes are
 * shown. `visit` returns -1 if memory ran out.
 */
int meter_series_scan(const struct jm_source *source,
                      int (*visit)(void *context,
                                   const struct meter_interval *interval),
                      void *context, struct jm_error *error);

#endif
