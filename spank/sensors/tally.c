#include "spank/sensors/tally.h"

#include <math.h>

#define POLL_MIN_S 0.05
#define POLL_MAX_S 30.0

double tally_poll_s(const struct tally *tally)
{
    double wrap_s =
        (double)tally->range * tally->units_per_count / tally->max_units_per_s;

    return tally->range ? fmin(fmax(wrap_s / 2, POLL_MIN_S), POLL_MAX_S)
                        : POLL_MAX_S;
}

/* NaN if the counter went back and cannot have wrapped. */
static double growth(const struct tally *tally, uint64_t count)
{
    if (count >= tally->last_count)
        return (double)(count - tally->last_count);
    if (tally->range < tally->last_count)
        return NAN;
    return (double)(tally->range - tally->last_count + count);
}

void tally_add(struct tally *tally, double time_s, uint64_t count)
{
    if (tally->started) {
        double units = growth(tally, count) * tally->units_per_count;
        double elapsed_s = time_s - tally->last_time_s;

        if (isnan(units)) {
            tally->lost_s += elapsed_s;
        } else {
            tally->total += units;
            tally->measured_s += elapsed_s;
        }
    }
    tally->started = true;
    tally->last_time_s = time_s;
    tally->last_count = count;
}
