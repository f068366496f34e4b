/* Energy over time, as a running sum. Power is constant between two points. */
#ifndef AGG_ANALYSIS_CURVE_H
#define AGG_ANALYSIS_CURVE_H

#include "common/array.h"

struct curve_point {
    double time_s;
    double joules;
};

/* The running sum at that time. The points are in order of time. */
double curve_at(const struct curve_point *points, size_t count, double time_s);

/* Drops points, as long as the sum at no time changes by more than a thousandth
 * of the total. A constant power leaves two points.
 */
void curve_simplify(struct array *curve);

/* Adds up curves, such as those of a job's nodes. It starts zeroed. */
struct curve_sum {
    struct array changes;
};

/* These return -1 without memory. The second fills an empty array with the
 * simplified sum, and releases `sum`.
 */
int curve_sum_add(struct curve_sum *sum, const struct array *curve);
int curve_sum_finish(struct curve_sum *sum, struct array *curve);

#endif
