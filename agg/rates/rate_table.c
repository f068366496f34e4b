#include "agg/rates/rate_table.h"

#include <math.h>
#include <stdbool.h>

#define HOUR_S 3600.0

/* With its running sums, a mean takes two searches however long the job is. */
struct rate_step {
    struct rate_row row;
    double integral; /* of the rate over time, up to this step */
    size_t gaps_before;
};

/* The time from a row to the next if that is a market's interval, or else 0. */
static double market_interval_s(const struct rate_row *rows, size_t count,
                                size_t index)
{
    double interval_s =
        index < count - 1 ? rows[index + 1].time_s - rows[index].time_s : 0;

    return interval_s == 300 || interval_s == 900 || interval_s == 1800
                   || interval_s == HOUR_S
               ? interval_s
               : 0;
}

/* A market may change its interval within a file, so the rows around count. */
static double longest_hold_s(const struct rate_row *rows, size_t count,
                             size_t index)
{
    double hold_s = market_interval_s(rows, count, index + 1);

    if (index > 0)
        hold_s = fmax(hold_s, market_interval_s(rows, count, index - 1));
    return hold_s > 0 ? hold_s : HOUR_S;
}

static int add_step(struct rate_table *table, struct rate_row row)
{
    struct rate_step step = {.row = row};

    if (table->steps.count > 0) {
        const struct rate_step *last =
            (struct rate_step *)table->steps.items + table->steps.count - 1;
        bool is_gap = isnan(last->row.rate);

        step.gaps_before = last->gaps_before + is_gap;
        step.integral = last->integral;
        if (!is_gap)
            step.integral += last->row.rate * (row.time_s - last->row.time_s);
    }
    return array_append(&table->steps, &step, sizeof(step), 1) ? 0 : -1;
}

int rate_table_fill(struct rate_table *table, const struct rate_row *rows,
                    size_t count)
{
    size_t regular_count = 0;
    bool is_market;

    for (size_t i = 0; i < count; i++)
        regular_count += market_interval_s(rows, count, i) > 0;
    is_market = regular_count > 0 && 2 * regular_count >= count - 1;
    for (size_t i = 0; i < count; i++) {
        struct rate_row gap = {rows[i].time_s + longest_hold_s(rows, count, i),
                               NAN};
        bool has_gap =
            is_market && (i == count - 1 || rows[i + 1].time_s > gap.time_s);

        if (add_step(table, rows[i]) < 0
            || (has_gap && add_step(table, gap) < 0))
            return -1;
    }
    return 0;
}

void rate_table_release(struct rate_table *table)
{
    array_release(&table->steps);
}

double rate_table_start_s(const struct rate_table *table)
{
    const struct rate_step *first = table->steps.items;

    return table->steps.count > 0 ? first->row.time_s : INFINITY;
}

/* The table must have begun by then. */
static const struct rate_step *step_at(const struct rate_table *table,
                                       double time_s)
{
    const struct rate_step *step = table->steps.items;

    for (size_t count = table->steps.count; count > 1; count -= count / 2)
        if (step[count / 2].row.time_s <= time_s)
            step += count / 2;
    return step;
}

static double mean_by_time(const struct rate_table *table, double from_s,
                           double to_s)
{
    const struct rate_step *first = step_at(table, from_s);
    const struct rate_step *last = step_at(table, to_s);

    if (last > first && last->row.time_s == to_s)
        last--;
    if (last == first)
        return first->row.rate;
    if (last->gaps_before != first->gaps_before)
        return NAN;
    return (last->integral + last->row.rate * (to_s - last->row.time_s)
            - first->integral - first->row.rate * (from_s - first->row.time_s))
           / (to_s - from_s);
}

double rate_table_mean(const struct rate_table *table,
                       const struct curve_point *points, size_t count,
                       double from_s, double to_s)
{
    double weighted = 0, all_j = 0;

    if (!(from_s >= rate_table_start_s(table) && to_s >= from_s))
        return NAN;
    for (size_t i = 1; i < count; i++) {
        double start_s = fmax(points[i - 1].time_s, from_s);
        double end_s = fmin(points[i].time_s, to_s);
        double joules = (points[i].joules - points[i - 1].joules)
                        * (end_s - start_s)
                        / (points[i].time_s - points[i - 1].time_s);

        if (end_s > start_s && joules > 0) {
            weighted += joules * mean_by_time(table, start_s, end_s);
            all_j += joules;
        }
    }
    return all_j > 0 ? weighted / all_j : mean_by_time(table, from_s, to_s);
}
