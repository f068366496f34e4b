/* A time series in bounded memory: when it fills, it drops every other point
 * and takes new ones half as often. The first and the latest point always
 * stay, so running sums lose resolution and nothing else.
 */
#ifndef COMMON_SERIES_H
#define COMMON_SERIES_H

#include <stddef.h>

/* A point is `width` doubles, of which the first is its time in seconds. */
struct series {
    double *values;
    size_t width;
    size_t count;
    size_t capacity;
    double spacing_s;
};

/* The capacity is even and at least 4. */
int series_init(struct series *series, size_t width, size_t capacity);
void series_release(struct series *series);

/* Returns the point for the caller to fill. It takes the place of the latest
 * if that is less than `min_gap_s` old.
 */
double *series_add(struct series *series, double time_s, double min_gap_s);

const double *series_point(const struct series *series, size_t index);

#endif
