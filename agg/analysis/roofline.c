#include "agg/analysis/roofline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"

#define NO_MEMORY "not enough memory for the roofline"
#define BATCH_ROWS 4096

/* A rank's part of the roofs. */
struct peaks {
    double flops_per_s;
    double bytes_per_s;
};

struct member {
    const struct report_rank *rank;
};

struct placement {
    const struct jm_source *source;
    unsigned detail;
    int32_t flops_event_row;
    struct peaks *peaks; /* for each rank's row */
    struct array points;
    size_t joined_count; /* how many points the last join left */
};

/* Reads a large table in order, a batch at a time. */
struct cursor {
    enum report_table table;
    size_t row_size;
    size_t next_row;
    char *batch;
};

/* Sets `row` to the one at the cursor, or to NULL at the table's end. */
static int cursor_advance(struct cursor *cursor, struct report *report,
                          const void **row, struct jm_error *error)
{
    size_t left = report_count(report, cursor->table) - cursor->next_row;
    size_t place = cursor->next_row % BATCH_ROWS;

    *row = NULL;
    if (left == 0)
        return 0;
    if (place == 0
        && report_read(report, cursor->table, cursor->next_row,
                       left < BATCH_ROWS ? left : BATCH_ROWS, cursor->batch,
                       error)
               < 0)
        return -1;
    cursor->next_row++;
    *row = cursor->batch + place * cursor->row_size;
    return 0;
}

/* A world can span steps, and a step can start one world after another. */
static int compare_groups(const struct report_rank *a,
                          const struct report_rank *b)
{
    if (a->world_row != JM_NONE || b->world_row != JM_NONE)
        return ARRAY_ORDER(a->world_row, b->world_row);
    return ARRAY_ORDER(a->step, b->step);
}

static int compare_nodes(const struct report_rank *a,
                         const struct report_rank *b)
{
    return a->node_row != b->node_row ? ARRAY_ORDER(a->node_row, b->node_row)
                                      : compare_groups(a, b);
}

static int compare_members(const void *left, const void *right)
{
    const struct report_rank *a = ((const struct member *)left)->rank;
    const struct report_rank *b = ((const struct member *)right)->rank;
    int order = compare_nodes(a, b);

    return order ? order : ARRAY_ORDER(a->package, b->package);
}

static int compare_packages(const void *left, const void *right)
{
    return ARRAY_ORDER(((const struct report_cpu *)left)->package,
                       ((const struct report_cpu *)right)->package);
}

/* Sets `sockets` to how many the node has, or to NaN. */
static int count_sockets(struct report *report, int32_t node_row,
                         double *sockets, struct jm_error *error)
{
    size_t first, count;
    struct report_cpu *cpus;
    int result;

    if (report_find(report, REPORT_CPUS, node_row, &first, &count, error) < 0)
        return -1;
    cpus = calloc(count + 1, sizeof(*cpus));
    if (!cpus)
        return jm_fail(error, NO_MEMORY);
    result = report_read(report, REPORT_CPUS, first, count, cpus, error);
    qsort(cpus, count, sizeof(*cpus), compare_packages);
    *sockets = count > 0 && cpus[0].package != JM_NONE ? 1 : NAN;
    for (size_t i = 1; i < count; i++)
        *sockets += cpus[i].package != cpus[i - 1].package;
    free(cpus);
    return result;
}

/* A few cores can draw far more than their part of a socket's bandwidth, so
 * only the FLOPs are limited by the job's CPUs. `members` are sorted by socket.
 */
static struct peaks divide_node(const struct report_node *node, double sockets,
                                const struct member *members, size_t count)
{
    double used = 1, allocated = NAN;

    for (size_t i = 1; i < count; i++)
        used += members[i].rank->package != members[i - 1].rank->package;
    if (members[0].rank->package == JM_NONE)
        used = sockets;
    if (node->allocated_cpus > 0 && node->total_cpus > 0)
        allocated = sockets * node->allocated_cpus / node->total_cpus;
    return (struct peaks){
        node->peak_flops_per_s * fmin(used, allocated) / (double)count,
        node->peak_bandwidth_bytes_per_s * used / (double)count};
}

static int find_peaks(struct placement *all, struct member *members,
                      size_t count, struct jm_error *error)
{
    const struct jm_source *source = all->source;
    int32_t node_row = JM_NONE;
    double sockets = NAN;

    for (size_t i = 0; i < count; i++)
        members[i].rank = &source->ranks[i];
    qsort(members, count, sizeof(*members), compare_members);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const struct report_rank *leader = members[first].rank;
        struct peaks peaks;

        if (leader->node_row != node_row) {
            node_row = leader->node_row;
            if (count_sockets(source->report, node_row, &sockets, error) < 0)
                return -1;
        }
        while (end < count && compare_nodes(leader, members[end].rank) == 0)
            end++;
        peaks = divide_node(&source->nodes[node_row], sockets, members + first,
                            end - first);
        for (size_t i = first; i < end; i++)
            all->peaks[members[i].rank - source->ranks] = peaks;
    }
    return 0;
}

static int compare_points(const void *left, const void *right)
{
    const struct roofline_point *a = left, *b = right;
    int order = compare_groups(a->rank, b->rank);

    return order ? order : ARRAY_ORDER(a->phase_row, b->phase_row);
}

static void join(struct roofline_point *sum, const struct roofline_point *part)
{
    double weight = part->time_s / (sum->time_s + part->time_s);

    if (part->rank->rank < sum->rank->rank)
        sum->rank = part->rank;
    sum->rank_count += part->rank_count;
    sum->time_s += part->time_s;
    sum->flops_per_s += weight * (part->flops_per_s - sum->flops_per_s);
    sum->bytes_per_s += weight * (part->bytes_per_s - sum->bytes_per_s);
    sum->peak_flops_per_s +=
        weight * (part->peak_flops_per_s - sum->peak_flops_per_s);
    sum->peak_bytes_per_s +=
        weight * (part->peak_bytes_per_s - sum->peak_bytes_per_s);
    sum->flops_estimated |= part->flops_estimated;
    sum->bytes_estimated |= part->bytes_estimated;
}

/* Leaves one point for each group and phase, unless ranks are wanted. */
static void join_ranks(struct placement *all)
{
    struct roofline_point *points;
    size_t kept = 0;

    if (all->detail & ROOFLINE_BY_RANK)
        return;
    array_sort(&all->points, sizeof(*points), compare_points);
    points = all->points.items;
    for (size_t i = 0; i < all->points.count; i++) {
        if (kept > 0 && compare_points(&points[kept - 1], &points[i]) == 0)
            join(&points[kept - 1], &points[i]);
        else
            points[kept++] = points[i];
    }
    all->points.count = all->joined_count = kept;
}

static int add_point(struct placement *all, struct roofline_point point,
                     struct jm_error *error)
{
    struct peaks peaks = all->peaks[point.rank - all->source->ranks];
    double activity = point.flops_per_s + point.bytes_per_s;

    if (!(isfinite(activity) && activity > 0 && point.time_s > 0))
        return 0;
    point.rank_count = 1;
    point.peak_flops_per_s = peaks.flops_per_s;
    point.peak_bytes_per_s = peaks.bytes_per_s;
    if (!array_append(&all->points, &point, sizeof(point), 1))
        return jm_fail(error, NO_MEMORY);
    /* Joining on the way keeps a large job's phases from filling the memory. */
    if (all->points.count > 2 * all->joined_count + BATCH_ROWS)
        join_ranks(all);
    return 0;
}

static int add_runs(struct placement *all, struct jm_error *error)
{
    const struct jm_source *source = all->source;
    int32_t flops_quality = source->events[all->flops_event_row].quality;

    for (size_t i = 0; i < report_count(source->report, REPORT_RANKS); i++) {
        const struct report_rank *rank = &source->ranks[i];
        struct roofline_point point = {
            .rank = rank,
            .phase_row = JM_NONE,
            .time_s = rank->elapsed_s,
            .flops_per_s = rank->flops_per_s,
            .bytes_per_s = rank->mem_bw_bytes_per_s,
            .flops_estimated = flops_quality == JM_QUALITY_ESTIMATED,
            .bytes_estimated = rank->mem_bw_quality == JM_QUALITY_ESTIMATED,
        };

        if (add_point(all, point, error) < 0)
            return -1;
    }
    return 0;
}

/* Both tables are sorted by rank, so they are read side by side. `flops` keeps
 * the last count that was read for each phase.
 */
static int pair_phases(struct placement *all, struct cursor *phases,
                       struct cursor *counters,
                       struct report_phase_counter *flops,
                       struct jm_error *error)
{
    struct report *report = all->source->report;
    const void *phase_row, *counter_row;

    if (cursor_advance(counters, report, &counter_row, error) < 0)
        return -1;
    while (cursor_advance(phases, report, &phase_row, error) == 0) {
        const struct report_rank_phase *phase = phase_row;
        const struct report_phase_counter *counter;

        if (!phase)
            return 0;
        while ((counter = counter_row)
               && counter->rank_row <= phase->rank_row) {
            if (counter->event_row == all->flops_event_row)
                flops[counter->phase_row] = *counter;
            if (cursor_advance(counters, report, &counter_row, error) < 0)
                return -1;
        }
        counter = &flops[phase->phase_row];
        if (counter->rank_row == phase->rank_row
            && add_point(all,
                         (struct roofline_point){
                             .rank = &all->source->ranks[phase->rank_row],
                             .phase_row = phase->phase_row,
                             .time_s = phase->time_s,
                             .flops_per_s = counter->value / phase->time_s,
                             .bytes_per_s = phase->mem_bytes / phase->time_s,
                             .flops_estimated =
                                 counter->quality == JM_QUALITY_ESTIMATED,
                             .bytes_estimated =
                                 phase->mem_quality == JM_QUALITY_ESTIMATED,
                         },
                         error)
                   < 0)
            return -1;
    }
    return -1;
}

static int add_phases(struct placement *all, struct jm_error *error)
{
    size_t phase_count = report_count(all->source->report, REPORT_PHASES);
    struct report_phase_counter *flops =
        calloc(phase_count + 1, sizeof(*flops));
    struct cursor phases = {.table = REPORT_RANK_PHASES,
                            .row_size = sizeof(struct report_rank_phase)};
    struct cursor counters = {.table = REPORT_PHASE_COUNTERS,
                              .row_size = sizeof(*flops)};
    int result;

    phases.batch = calloc(BATCH_ROWS, phases.row_size);
    counters.batch = calloc(BATCH_ROWS, counters.row_size);
    for (size_t i = 0; flops && i < phase_count; i++)
        flops[i].rank_row = JM_NONE;
    result = flops && phases.batch && counters.batch
                 ? pair_phases(all, &phases, &counters, flops, error)
                 : jm_fail(error, NO_MEMORY);
    free(flops);
    free(phases.batch);
    free(counters.batch);
    return result;
}

static int place(struct placement *all, struct jm_error *error)
{
    size_t count = report_count(all->source->report, REPORT_RANKS);
    struct member *members = calloc(count + 1, sizeof(*members));
    int result = -1;

    all->peaks = calloc(count + 1, sizeof(*all->peaks));
    if (members && all->peaks)
        result = find_peaks(all, members, count, error);
    else
        jm_fail(error, NO_MEMORY);
    if (result == 0)
        result = all->detail & ROOFLINE_BY_PHASE ? add_phases(all, error)
                                                 : add_runs(all, error);
    join_ranks(all);
    free(members);
    free(all->peaks);
    return result;
}

struct roofline_point *roofline_place(const struct jm_source *source,
                                      unsigned detail, size_t *count,
                                      struct jm_error *error)
{
    struct placement all = {
        .source = source, .detail = detail, .flops_event_row = JM_NONE};
    int result = 0;

    for (size_t i = 0; i < report_count(source->report, REPORT_EVENTS); i++)
        if (strcmp(source->events[i].name, JM_COUNTER_FLOPS) == 0)
            all.flops_event_row = (int32_t)i;
    if (all.flops_event_row != JM_NONE)
        result = place(&all, error);
    if (result == 0
        && !array_append(&all.points, NULL, sizeof(struct roofline_point), 0))
        result = jm_fail(error, NO_MEMORY);
    if (result < 0)
        array_release(&all.points);
    *count = all.points.count;
    return all.points.items;
}

const char *roofline_roof_name(const struct roofline_point *point)
{
    double of_compute = point->flops_per_s / point->peak_flops_per_s;
    double of_memory = point->bytes_per_s / point->peak_bytes_per_s;

    if (isnan(of_compute + of_memory))
        return NULL;
    return of_memory > of_compute ? "memory" : "compute";
}

double roofline_share(const struct roofline_point *point)
{
    return roofline_roof_name(point)
               ? fmax(point->flops_per_s / point->peak_flops_per_s,
                      point->bytes_per_s / point->peak_bytes_per_s)
               : NAN;
}
