/* How a node's charge is spread over time, steps and phases. */
#include <math.h>
#include <stdlib.h>

#include "agg/analysis/charge.h"

/* Weights are integers, so that taking one away leaves no residue. */
#define WEIGHT_PER_CPU 1000
#define WEIGHT_MAX 1e9
/* A timeline that places less of a phase does not stand for all of it. */
#define TRACED_SHARE_MIN 0.5

/* A step's start or end. */
struct edge {
    double time_s;
    size_t step;
    int64_t weight; /* negative at the end */
};

static double total_at(const struct array *series, double time_s)
{
    const struct charge_point *points = series->items;
    const struct charge_point *before, *after;
    size_t low = 0, high = series->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (points[middle].time_s <= time_s)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return 0;
    before = &points[low - 1];
    if (low == series->count)
        return before->total;
    after = &points[low];
    return before->total
           + charge_share(after->total - before->total, time_s - before->time_s,
                          after->time_s - before->time_s);
}

double charge_between(const struct array *curve, double from_s, double to_s)
{
    return total_at(curve, to_s) - total_at(curve, from_s);
}

static int compare_times(const void *left, const void *right)
{
    const struct charge_point *a = left, *b = right;

    return ARRAY_ORDER(a->time_s, b->time_s);
}

/* Meters are sampled together, so most of their times repeat. */
static int list_times(const struct charge_meter *meters, size_t count,
                      struct array *curve)
{
    struct charge_point *points;
    size_t kept = 0;

    for (size_t i = 0; i < count; i++)
        if (meters[i].sign > 0 && meters[i].points.count > 0
            && !array_append(curve, meters[i].points.items, sizeof(*points),
                             meters[i].points.count))
            return -1;
    array_sort(curve, sizeof(*points), compare_times);
    points = curve->items;
    for (size_t i = 0; i < curve->count; i++)
        if (kept == 0 || points[i].time_s != points[kept - 1].time_s)
            points[kept++] = (struct charge_point){.time_s = points[i].time_s};
    curve->count = kept;
    return 0;
}

/* A point within one of the collector's intervals holds a provisional split,
 * so the difference of the meters may dip or overshoot a little.
 */
int charge_trace(const struct charge_meter *meters, size_t count, double joules,
                 struct array *curve)
{
    struct charge_point *points;

    if (isnan(joules))
        return 0;
    if (list_times(meters, count, curve) < 0)
        return -1;
    points = curve->items;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 1; meters[i].sign != 0 && j < curve->count; j++)
            points[j].total +=
                meters[i].sign * total_at(&meters[i].points, points[j].time_s);
    for (size_t j = 1; j < curve->count; j++)
        points[j].total =
            j == curve->count - 1
                ? joules
                : fmin(fmax(points[j].total, points[j - 1].total), joules);
    return 0;
}

static int compare_edges(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;

    return a->time_s != b->time_s ? ARRAY_ORDER(a->time_s, b->time_s)
                                  : ARRAY_ORDER(a->step, b->step);
}

static size_t list_edges(struct charge_step *steps, size_t count,
                         struct edge *edges)
{
    size_t used = 0;

    for (size_t i = 0; i < count; i++) {
        double duration_s = steps[i].end_time_s - steps[i].start_time_s;
        int64_t weight;

        steps[i].joules = 0;
        if (!(duration_s > 0))
            continue;
        weight = (int64_t)fmin(
            fmax(WEIGHT_PER_CPU * steps[i].cpu_s / duration_s, 1), WEIGHT_MAX);
        edges[used++] = (struct edge){steps[i].start_time_s, i, weight};
        edges[used++] = (struct edge){steps[i].end_time_s, i, -weight};
    }
    qsort(edges, used, sizeof(*edges), compare_edges);
    return used;
}

/* One pass over the steps' starts and ends keeps a running sum of the joules
 * for each unit of weight. A step's share is its weight times the rise of that
 * sum while it ran, however many steps overlap.
 */
int charge_spread_steps(const struct array *curve, struct charge_step *steps,
                        size_t step_count)
{
    struct edge *edges = calloc(2 * step_count + 1, sizeof(*edges));
    double earned_j[2] = {0, 0}; /* indexed by `background` */
    int64_t running[2] = {0, 0};
    double before_j = 0;
    size_t edge_count;

    if (!edges)
        return -1;
    edge_count = list_edges(steps, step_count, edges);
    for (size_t i = 0; i < edge_count; i++) {
        struct charge_step *step = &steps[edges[i].step];
        double now_j = total_at(curve, edges[i].time_s);
        bool payer = running[false] == 0;

        if (running[payer] > 0)
            earned_j[payer] += (now_j - before_j) / (double)running[payer];
        before_j = now_j;
        step->joules -= (double)edges[i].weight * earned_j[step->background];
        running[step->background] += edges[i].weight;
    }
    for (size_t i = 0; i < step_count; i++)
        if (!(steps[i].joules > 0))
            steps[i].joules = NAN;
    free(edges);
    return 0;
}

/* A phase without its children. */
struct own_part {
    double time_s;
    double weight;
};

/* The rank's whole life is the parent of its outermost phases. Its index is
 * `count`, after the last phase.
 */
static size_t parent_of(const struct charge_phase *phases, size_t index,
                        size_t count)
{
    int32_t parent = phases[index].parent;

    return parent >= 0 && (size_t)parent < index ? (size_t)parent : count;
}

static double weigh_phases(const struct charge_phase *life,
                           const struct charge_phase *phases, size_t count,
                           struct own_part *own)
{
    bool has_power = life->traced_j > 0 && life->traced_s > 0;
    double mean_w = has_power ? life->traced_j / life->traced_s : 1;
    double sum = 0;

    own[count].time_s = fmax(life->time_s, 0);
    for (size_t i = 0; i < count; i++) {
        own[i].time_s = fmax(phases[i].time_s, 0);
        own[parent_of(phases, i, count)].time_s -= own[i].time_s;
    }
    for (size_t i = 0; i < count; i++) {
        bool traced = has_power && phases[i].traced_s > 0
                      && phases[i].traced_s >= TRACED_SHARE_MIN * own[i].time_s;

        own[i].weight =
            fmax(own[i].time_s, 0)
            * (traced ? phases[i].traced_j / phases[i].traced_s : mean_w);
        sum += own[i].weight;
    }
    if (own[count].time_s > 0)
        own[count].weight = fmax(mean_w * life->time_s - sum, 0);
    return sum + own[count].weight;
}

static double spent_in_mpi(double joules, double mpi_s, double time_s)
{
    return time_s > 0 ? charge_share(joules, mpi_s, time_s) : joules * 0;
}

int charge_spread_phases(struct charge_phase *life, struct charge_phase *phases,
                         size_t count)
{
    struct own_part *own = calloc(count + 1, sizeof(*own));
    double weight;

    if (!own)
        return -1;
    weight = weigh_phases(life, phases, count, own);
    for (size_t i = 0; i <= count; i++) {
        struct charge_phase *phase = i < count ? &phases[i] : life;
        double joules = charge_share(life->joules, own[i].weight, weight);

        phase->mpi_j = spent_in_mpi(joules, phase->own_mpi_s, own[i].time_s);
        if (phase != life)
            phase->joules = joules;
    }
    for (size_t i = count; i-- > 0;) {
        size_t parent = parent_of(phases, i, count);

        (parent < count ? &phases[parent] : life)->mpi_j += phases[i].mpi_j;
        if (parent < count)
            phases[parent].joules += phases[i].joules;
    }
    free(own);
    return 0;
}

double charge_share(double joules, double part, double whole)
{
    if (!(whole > 0) || isnan(part))
        return NAN;
    return joules * fmin(part / whole, 1);
}

enum jm_quality charge_share_quality(double joules)
{
    return isnan(joules) ? JM_QUALITY_MISSING : JM_QUALITY_ESTIMATED;
}
