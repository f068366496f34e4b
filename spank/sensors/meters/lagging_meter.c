/* A BMC shows a change of power seconds late, which is much of a short job. But
 * what it reads beyond the packages, DRAM and GPUs hardly changes: fans, disks,
 * adapters and the power supplies' losses.
 */
#include <math.h>
#include <stdlib.h>

#include "common/array.h"
#include "spank/sensors/meters/meter_set.h"

static int compare_watts(const void *left, const void *right)
{
    return ARRAY_ORDER(*(const double *)left, *(const double *)right);
}

/* The median leaves out the lags in which the parts' power changed. */
double lagging_meter_estimate_j(struct source *source, double parts_j)
{
    const struct raw_counter *gauge = source->first;
    struct excess *excess = &source->excess;
    double elapsed_s = source->measured_s - excess->measured_s;
    double excess_w =
        (double)gauge->accumulator.last.count * gauge->spec.units_per_count
        - (parts_j - excess->parts_j) / elapsed_s;

    if (elapsed_s >= gauge->spec.lag_s && excess->count < LAGS_TO_SETTLE) {
        excess->watts[excess->count++] = excess_w;
        qsort(excess->watts, excess->count, sizeof(double), compare_watts);
        excess->measured_s = source->measured_s;
        excess->parts_j = parts_j;
    }
    if (excess->count > 0)
        excess_w = excess->watts[excess->count / 2];
    return parts_j + fmax(excess_w, 0) * source->measured_s;
}
