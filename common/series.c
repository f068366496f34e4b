#include "common/series.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Timers are late by varying amounts. */
#define SPACING_TOLERANCE 0.9

int series_init(struct series *series, size_t width, size_t capacity)
{
    *series = (struct series){
        .values = calloc(capacity, width * sizeof(double)),
        .width = width,
        .capacity = capacity,
    };
    return series->values ? 0 : -1;
}

void series_release(struct series *series)
{
    free(series->values);
    *series = (struct series){0};
}

const double *series_point(const struct series *series, size_t index)
{
    return series->values + index * series->width;
}

static double time_at(const struct series *series, size_t index)
{
    return series_point(series, index)[0];
}

static void halve(struct series *series)
{
    series->count /= 2;
    for (size_t i = 1; i < series->count; i++)
        memcpy(series->values + i * series->width, series_point(series, 2 * i),
               series->width * sizeof(double));
    series->spacing_s =
        (time_at(series, series->count - 1) - time_at(series, 0))
        / (double)(series->count - 1);
}

static bool latest_gives_way(const struct series *series, double time_s,
                             double min_gap_s)
{
    double latest_s = time_at(series, series->count - 1);

    return time_s - latest_s < min_gap_s
           || latest_s - time_at(series, series->count - 2)
                  < series->spacing_s * SPACING_TOLERANCE;
}

double *series_add(struct series *series, double time_s, double min_gap_s)
{
    double *point;

    if (series->count >= 2 && latest_gives_way(series, time_s, min_gap_s))
        series->count--;
    else if (series->count == series->capacity)
        halve(series);
    point = series->values + series->count++ * series->width;
    point[0] = time_s;
    return point;
}
