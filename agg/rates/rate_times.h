/* The times in a file of rates, as markets and spreadsheets write them. */
#ifndef AGG_RATES_RATE_TIMES_H
#define AGG_RATES_RATE_TIMES_H

#include <stdbool.h>

/* What the wall clock showed, counted as if it were in UTC. */
struct written_time {
    /* These differ for a date such as 01/02/2026. One that is not on the
     * calendar is NaN.
     */
    double day_first_s;
    double month_first_s;
    double offset_s; /* east of UTC; NaN for local time */
    bool has_clock;
};

/* Reads a date with an optional time and zone, or a Unix time. A second time
 * may follow a dash, as the end of an interval, and is ignored.
 */
bool rate_times_parse(const char *text, struct written_time *time);

/* Whether the text is a time of day without a date. */
bool rate_times_is_clock(const char *text);

/* The Unix time at which local clocks showed `wall_s`, or NaN if they skipped
 * it. Where they showed it twice, this is the first unless that is not after
 * `previous_s`.
 */
double rate_times_from_local(double wall_s, double previous_s);

#endif
