/* Each group's place on the roofline, with its longest phases and its ranks. */
#include <stdlib.h>

#include "agg/analysis/roofline.h"
#include "agg/html/job/data.h"
#include "common/array.h"

#define PHASES_MAX 6
#define RANKS_MAX 128

struct points {
    struct roofline_point *items;
    size_t count;
};

static int by_falling_time(const void *left, const void *right)
{
    const struct roofline_point *a = left, *b = right;

    return a->time_s != b->time_s ? ARRAY_ORDER(b->time_s, a->time_s)
                                  : ARRAY_ORDER(a->phase_row, b->phase_row);
}

static int by_flops(const void *left, const void *right)
{
    const struct roofline_point *a = left, *b = right;

    return a->flops_per_s != b->flops_per_s
               ? ARRAY_ORDER(a->flops_per_s, b->flops_per_s)
               : ARRAY_ORDER(a->rank->rank, b->rank->rank);
}

/* Logarithmic axes have no place for zero. */
static bool is_drawn(const struct page *page, int group,
                     const struct roofline_point *point)
{
    return page->group_of[point->rank - page->source->ranks] == group
           && point->flops_per_s > 0 && point->bytes_per_s > 0;
}

static size_t count_drawn(const struct page *page, int group,
                          struct points points)
{
    size_t count = 0;

    for (size_t i = 0; i < points.count; i++)
        count += is_drawn(page, group, &points.items[i]);
    return count;
}

static json_t *describe_point(const struct page *page,
                              const struct roofline_point *point, bool is_rank)
{
    const struct jm_source *source = page->source;
    bool estimated = point->flops_estimated || point->bytes_estimated;

    return PAGE_RECORD(
        {"phase", jm_phase_value(source, point->phase_row)},
        {"rank", jm_natural(is_rank ? point->rank->rank : JM_NONE)},
        {"node",
         jm_node_value(source, is_rank ? point->rank->node_row : JM_NONE)},
        {"rankCount", jm_natural(point->rank_count)},
        {"flops", jm_estimate(point->flops_per_s, point->flops_estimated)},
        {"memBw", jm_estimate(point->bytes_per_s, point->bytes_estimated)},
        {"intensity",
         jm_estimate(point->flops_per_s / point->bytes_per_s, estimated)},
        {"peakFlops", jm_number(point->peak_flops_per_s)},
        {"peakBw", jm_number(point->peak_bytes_per_s)},
        {"roof", jm_string(roofline_roof_name(point))},
        {"ofRoof", jm_estimate(roofline_share(point), estimated)});
}

static json_t *describe_phases(const struct page *page, int group,
                               struct points phases)
{
    json_t *list = json_array();

    for (size_t i = 0, kept = 0; i < phases.count && kept < PHASES_MAX; i++) {
        if (!is_drawn(page, group, &phases.items[i]))
            continue;
        list = html_append(list, describe_point(page, &phases.items[i], false));
        kept++;
    }
    return list;
}

/* Of many ranks, an even choice from the slowest to the fastest. */
static json_t *describe_ranks(const struct page *page, int group,
                              struct points ranks)
{
    size_t count = count_drawn(page, group, ranks), seen = 0, kept = 0;
    json_t *list = json_array();

    for (size_t i = 0; i < ranks.count; i++) {
        if (!is_drawn(page, group, &ranks.items[i]))
            continue;
        if (seen++ * (RANKS_MAX - 1) < kept * (count - 1))
            continue;
        page_name_rank(page, ranks.items[i].rank);
        list = html_append(list, describe_point(page, &ranks.items[i], true));
        kept++;
    }
    return list;
}

static const struct roofline_point *find_run(const struct page *page, int group,
                                             struct points runs)
{
    for (size_t i = 0; i < runs.count; i++) {
        const struct roofline_point *run = &runs.items[i];

        if (is_drawn(page, group, run)
            && (run->peak_flops_per_s > 0 || run->peak_bytes_per_s > 0))
            return run;
    }
    return NULL;
}

static json_t *describe_groups(const struct page *page, struct points runs,
                               struct points phases, struct points ranks)
{
    json_t *list = json_array();

    qsort(phases.items, phases.count, sizeof(*phases.items), by_falling_time);
    qsort(ranks.items, ranks.count, sizeof(*ranks.items), by_flops);
    for (int group = 0; group < page->group_count; group++) {
        const struct roofline_point *run = find_run(page, group, runs);

        if (run)
            list = html_append(
                list, json_pack("{si so so so}", "group", group, "run",
                                describe_point(page, run, false), "phases",
                                describe_phases(page, group, phases), "ranks",
                                describe_ranks(page, group, ranks)));
    }
    return list;
}

static bool load(const struct page *page, unsigned detail,
                 struct points *points)
{
    points->items =
        roofline_place(page->source, detail, &points->count, page->error);
    return points->items != NULL;
}

static bool has_peak(const struct page *page)
{
    for (size_t row = 0; row < page_count(page, REPORT_NODES); row++) {
        const struct report_node *node = &page->source->nodes[row];

        if (node->peak_flops_per_s > 0 || node->peak_bandwidth_bytes_per_s > 0)
            return true;
    }
    return false;
}

json_t *page_rooflines(const struct page *page)
{
    struct points runs = {0}, phases = {0}, ranks = {0};
    json_t *list = NULL;

    if (!has_peak(page))
        return json_array();
    if (load(page, 0, &runs) && load(page, ROOFLINE_BY_PHASE, &phases)
        && load(page, ROOFLINE_BY_RANK, &ranks))
        list = describe_groups(page, runs, phases, ranks);
    free(runs.items);
    free(phases.items);
    free(ranks.items);
    return list;
}
