/* Chooses the sets of ranks that the page compares. */
#include <stdlib.h>

#include "agg/html/job/data.h"
#include "common/array.h"

/* There is one for each world, and then one for each step. */
struct candidate {
    struct page_group group;
    double time_s;
    int place; /* among the page's groups, from 1; else 0 */
};

static int by_step(const void *step, const void *row)
{
    return ARRAY_ORDER(*(const int32_t *)step,
                       ((const struct report_step *)row)->step);
}

static struct candidate *candidate_of(const struct page *page,
                                      struct candidate *candidates, size_t row)
{
    const struct report_rank *rank = &page->source->ranks[row];
    const struct report_step *steps = page->source->steps, *step;

    if (rank->rank < 0)
        return NULL;
    if (rank->world_row >= 0)
        return &candidates[rank->world_row];
    step = bsearch(&rank->step, steps, page_count(page, REPORT_STEPS),
                   sizeof(*steps), by_step);
    return step ? &candidates[page_count(page, REPORT_WORLDS)] + (step - steps)
                : NULL;
}

static void add_member(struct candidate *candidate,
                       const struct report_rank *ranks, size_t row)
{
    struct page_group *group = &candidate->group;

    if (group->size == 0 || ranks[row].rank < ranks[group->first_row].rank)
        group->first_row = (int32_t)row;
    if (ranks[row].rank >= group->size)
        group->size = (int64_t)ranks[row].rank + 1;
    candidate->time_s += fmax(ranks[row].elapsed_s, 0);
}

static struct candidate *next_best(struct candidate *candidates, size_t count,
                                   int64_t least_size)
{
    struct candidate *best = NULL;

    for (struct candidate *one = candidates; one < candidates + count; one++) {
        if (!one->place && one->group.size >= least_size
            && (!best || one->time_s > best->time_s))
            best = one;
    }
    return best;
}

static void choose(struct page *page, struct candidate *candidates,
                   size_t count)
{
    while (page->group_count < PAGE_GROUPS_MAX) {
        struct candidate *best = next_best(candidates, count, 2);

        /* A lone task, such as a batch script, is the last resort. */
        if (!best && page->group_count == 0)
            best = next_best(candidates, count, 1);
        if (!best)
            return;
        page->groups[page->group_count++] = best->group;
        best->place = page->group_count;
    }
}

static void add_to_node(struct page *page, const struct report_rank *rank)
{
    struct page_node *node = &page->nodes[rank->node_row];

    page_spread_add(&node->compute_s, rank, rank->compute_s);
    page_spread_add(&node->mpi_s, rank, rank->mpi_s);
}

int page_find_groups(struct page *page)
{
    size_t rank_count = page_count(page, REPORT_RANKS);
    size_t count =
        page_count(page, REPORT_WORLDS) + page_count(page, REPORT_STEPS);
    const struct report_world *worlds =
        report_rows(page->source->report, REPORT_WORLDS, page->error);
    struct candidate *candidates = calloc(count + 1, sizeof(*candidates));

    if (!worlds || !candidates) {
        free(candidates);
        return -1;
    }
    for (size_t row = 0; row < rank_count; row++) {
        struct candidate *candidate = candidate_of(page, candidates, row);

        if (candidate)
            add_member(candidate, page->source->ranks, row);
    }
    for (size_t i = 0; i < page_count(page, REPORT_WORLDS); i++) {
        struct page_group *group = &candidates[i].group;

        if (group->size > 0 && worlds[i].size > group->size)
            group->size = worlds[i].size;
    }
    choose(page, candidates, count);
    for (size_t row = 0; row < rank_count; row++) {
        const struct candidate *candidate = candidate_of(page, candidates, row);

        page->group_of[row] = candidate ? candidate->place - 1 : JM_NONE;
        if (page->group_of[row] == 0)
            add_to_node(page, &page->source->ranks[row]);
    }
    free(candidates);
    return 0;
}
