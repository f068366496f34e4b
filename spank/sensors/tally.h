/* Turns the readings of a wrapping counter into a total. */
#ifndef SENSORS_TALLY_H
#define SENSORS_TALLY_H

#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed, but for the first three fields. */
struct tally {
    double units_per_count;
    double max_units_per_s; /* no real source is faster */
    uint64_t range;         /* 0 if unknown */

    double total;
    double measured_s; /* the time that `total` covers */
    double lost_s;     /* the time between readings that made no sense */
    double last_time_s;
    uint64_t last_count;
    bool started;
};

/* How far apart readings may be, so that no wrap goes unseen. */
double tally_poll_s(const struct tally *tally);

void tally_add(struct tally *tally, double time_s, uint64_t count);

#endif
