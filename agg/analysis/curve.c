#include "agg/analysis/curve.h"

#include <math.h>

#define TOLERANCE 1e-3
/* A shorter interval would have a power so high that it spoils the sums. */
#define INTERVAL_MIN_S 1e-3

struct power_change {
    double time_s;
    double watts;
};

double curve_at(const struct curve_point *points, size_t count, double time_s)
{
    const struct curve_point *before = points, *after;

    if (count == 0)
        return 0;
    after = &points[count - 1];
    if (time_s <= before->time_s)
        return before->joules;
    if (time_s >= after->time_s)
        return after->joules;
    while (after - before > 1) {
        const struct curve_point *middle = before + (after - before) / 2;

        *(middle->time_s <= time_s ? &before : &after) = middle;
    }
    return before->joules
           + (after->joules - before->joules) * (time_s - before->time_s)
                 / (after->time_s - before->time_s);
}

/* Each point since the last one that was kept narrows the range of powers with
 * which a line from there passes near enough to all of them.
 */
void curve_simplify(struct array *curve)
{
    struct curve_point *points = curve->items;
    double low_w = -INFINITY, high_w = INFINITY, slack_j;
    size_t last = 0;

    if (curve->count <= 2)
        return;
    slack_j = TOLERANCE * points[curve->count - 1].joules;
    for (size_t i = 1; i < curve->count; i++) {
        double watts = (points[i].joules - points[last].joules)
                       / (points[i].time_s - points[last].time_s);
        double duration_s, joules;

        if (watts < low_w || watts > high_w) {
            points[++last] = points[i - 1];
            low_w = -INFINITY;
            high_w = INFINITY;
        }
        duration_s = points[i].time_s - points[last].time_s;
        joules = points[i].joules - points[last].joules;
        low_w = fmax(low_w, (joules - slack_j) / duration_s);
        high_w = fmin(high_w, (joules + slack_j) / duration_s);
    }
    points[++last] = points[curve->count - 1];
    curve->count = last + 1;
}

int curve_sum_add(struct curve_sum *sum, const struct array *curve)
{
    const struct curve_point *points = curve->items;

    for (size_t i = 1; i < curve->count; i++) {
        double from_s = points[i - 1].time_s;
        double to_s = fmax(points[i].time_s, from_s + INTERVAL_MIN_S);
        double watts =
            (points[i].joules - points[i - 1].joules) / (to_s - from_s);
        struct power_change changes[] = {{from_s, watts}, {to_s, -watts}};

        if (isfinite(watts)
            && !array_append(&sum->changes, changes, sizeof(*changes), 2))
            return -1;
    }
    return 0;
}

static int compare_changes(const void *left, const void *right)
{
    const struct power_change *a = left, *b = right;

    return a->time_s != b->time_s ? ARRAY_ORDER(a->time_s, b->time_s)
                                  : ARRAY_ORDER(a->watts, b->watts);
}

int curve_sum_finish(struct curve_sum *sum, struct array *curve)
{
    const struct power_change *changes = sum->changes.items;
    struct curve_point point = {0};
    double watts = 0;
    int result = 0;

    array_sort(&sum->changes, sizeof(*changes), compare_changes);
    for (size_t i = 0; i < sum->changes.count && result == 0; i++) {
        if (i == 0 || changes[i].time_s > point.time_s) {
            point.joules += fmax(watts, 0) * (changes[i].time_s - point.time_s);
            point.time_s = changes[i].time_s;
            result = array_append(curve, &point, sizeof(point), 1) ? 0 : -1;
        }
        watts += changes[i].watts;
    }
    array_release(&sum->changes);
    curve_simplify(curve);
    return result;
}
