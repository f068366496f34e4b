/* A price or a carbon intensity that changes over time. */
#ifndef AGG_RATES_RATE_TABLE_H
#define AGG_RATES_RATE_TABLE_H

#include "agg/analysis/curve.h"
#include "jm/rates.h"

struct rate_row {
    double time_s; /* from which the rate holds, until the next row */
    double rate;   /* for a kWh: in the currency, or in kg. NaN in a gap */
};

/* Starts zeroed. */
struct rate_table {
    struct array steps;
    char currency[JM_CURRENCY_BYTES_MAX]; /* may be empty */
};

/* Fills the table from rows in order of time. Returns -1 without memory.
 *
 * Most rows of a market's file are 5, 15, 30 or 60 minutes apart. In such a
 * file a rate holds no longer than that. So rows that are left out make a gap,
 * and so does all time after the last row. In any other file, the last rate
 * holds for ever.
 */
int rate_table_fill(struct rate_table *table, const struct rate_row *rows,
                    size_t count);
void rate_table_release(struct rate_table *table);

/* The time of the first row; infinite if there is none. */
double rate_table_start_s(const struct rate_table *table);

/* The mean rate between two times, weighted by the power of the curve. With
 * fewer than two points, the power is constant. NaN if a gap is in that time.
 */
double rate_table_mean(const struct rate_table *table,
                       const struct curve_point *points, size_t count,
                       double from_s, double to_s);

#endif
