/* Ranks by memory bandwidth, in order of node, socket and rank. */
#include <stdlib.h>

#include "agg/html/job/data.h"
#include "common/array.h"

#define COLUMNS_MAX 256
#define NAMED_MAX 6

struct member {
    const struct report_rank *rank;
};

static int by_place(const void *left, const void *right)
{
    const struct report_rank *a = ((const struct member *)left)->rank;
    const struct report_rank *b = ((const struct member *)right)->rank;

    if (a->node_row != b->node_row)
        return ARRAY_ORDER(a->node_row, b->node_row);
    return a->package != b->package ? ARRAY_ORDER(a->package, b->package)
                                    : ARRAY_ORDER(a->rank, b->rank);
}

/* Missing comes last. */
static int by_bandwidth(const void *left, const void *right)
{
    double a = ((const struct member *)left)->rank->mem_bw_bytes_per_s;
    double b = ((const struct member *)right)->rank->mem_bw_bytes_per_s;

    return ARRAY_ORDER(fmin(a, INFINITY), fmin(b, INFINITY));
}

static struct jm_value bandwidth_of(const struct report_rank *rank)
{
    return rank ? jm_figure(rank->mem_bw_bytes_per_s, rank->mem_bw_quality)
                : jm_number(NAN);
}

static json_t *describe_column(const struct page *page,
                               const struct member *members, size_t count)
{
    const struct report_rank *first = members[0].rank;
    const struct report_rank *last = members[count - 1].rank;
    const struct report_node *node = &page->source->nodes[first->node_row];
    struct page_spread spread = {0};
    bool estimated = false;

    for (size_t i = 0; i < count; i++) {
        struct jm_value value = bandwidth_of(members[i].rank);

        page_spread_add(&spread, members[i].rank, value.number);
        estimated |= value.estimated;
    }
    page_name_rank(page, spread.count ? spread.lowest : first);
    page_name_rank(page, spread.highest);
    return PAGE_RECORD(
        {"node", jm_string(node->name)},
        {"group", jm_natural(page->group_of[first - page->source->ranks])},
        {"lastNode", jm_node_value(page->source, last->node_row)},
        {"socket", jm_natural(first->package)},
        {"peak", jm_number(node->peak_bandwidth_bytes_per_s)},
        {"mean", jm_estimate(spread.sum / (double)spread.count, estimated)},
        {"low", bandwidth_of(spread.lowest)},
        {"high", bandwidth_of(spread.highest)},
        {"lowRank", jm_natural((spread.count ? spread.lowest : first)->rank)},
        {"highRank",
         jm_natural((spread.count ? spread.highest : first)->rank)});
}

static json_t *describe_columns(const struct page *page,
                                const struct member *members, size_t count,
                                size_t width)
{
    json_t *columns = json_array();

    for (size_t first = 0; first < count; first += width)
        columns = html_append(
            columns,
            describe_column(page, members + first,
                            count - first < width ? count - first : width));
    return columns;
}

static json_t *describe_members(const struct page *page, struct member *members,
                                size_t count, size_t known)
{
    size_t width = (count + COLUMNS_MAX - 1) / COLUMNS_MAX;
    size_t named = known < NAMED_MAX ? known : NAMED_MAX;
    struct jm_value median;
    json_t *columns;

    qsort(members, count, sizeof(*members), by_place);
    columns = describe_columns(page, members, count, width);
    qsort(members, count, sizeof(*members), by_bandwidth);
    median = bandwidth_of(members[known / 2].rank);
    median.number += bandwidth_of(members[(known - 1) / 2].rank).number;
    median.number /= 2;
    return json_pack("{sI so so so so}", "binWidth", (json_int_t)width,
                     "median", html_value(median), "columns", columns, "lowest",
                     describe_columns(page, members, named, 1), "highest",
                     describe_columns(page, members + known - named, named, 1));
}

json_t *page_bandwidth(const struct page *page, int group)
{
    size_t rank_count = page_count(page, REPORT_RANKS), count = 0, known = 0;
    struct member *members = calloc(rank_count + 1, sizeof(*members));
    json_t *json;

    if (!members)
        return NULL;
    for (size_t row = 0; row < rank_count; row++) {
        const struct report_rank *rank = &page->source->ranks[row];

        if (page->group_of[row] != group)
            continue;
        members[count++].rank = rank;
        known += isfinite(rank->mem_bw_bytes_per_s) != 0;
    }
    json = known ? describe_members(page, members, count, known) : json_null();
    free(members);
    return json;
}
