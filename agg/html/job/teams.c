/* Chooses the sets of ranks that the page compares. */
#include <stdlib.h>

#include "agg/html/job/data.h"
#include "common/array.h"

/* There is one for each world, and then one for each step. */
struct applicant {
    struct page_team team;
    double time_s;
    int place; /* among the page's teams, from 1; else 0 */
};

static int by_step(const void *step, const void *row)
{
    return ARRAY_ORDER(*(const int32_t *)step,
                       ((const struct report_step *)row)->step);
}

static struct applicant *applicant_of(const struct page *page,
                                      struct applicant *applicants, size_t row)
{
    const struct report_rank *rank = &page->source->ranks[row];
    const struct report_step *steps = page->source->steps, *step;

    if (rank->rank < 0)
        return NULL;
    if (rank->world_row >= 0)
        return &applicants[rank->world_row];
    step = bsearch(&rank->step, steps, page_count(page, REPORT_STEPS),
                   sizeof(*steps), by_step);
    return step ? &applicants[page_count(page, REPORT_WORLDS)] + (step - steps)
                : NULL;
}

static void enrol(struct applicant *applicant, const struct report_rank *ranks,
                  size_t row)
{
    struct page_team *team = &applicant->team;

    if (team->size == 0 || ranks[row].rank < ranks[team->first_row].rank)
        team->first_row = (int32_t)row;
    if (ranks[row].rank >= team->size)
        team->size = (int64_t)ranks[row].rank + 1;
    applicant->time_s += fmax(ranks[row].elapsed_s, 0);
}

static struct applicant *next_best(struct applicant *applicants, size_t count,
                                   int64_t least_size)
{
    struct applicant *best = NULL;

    for (struct applicant *one = applicants; one < applicants + count; one++) {
        if (!one->place && one->team.size >= least_size
            && (!best || one->time_s > best->time_s))
            best = one;
    }
    return best;
}

static void choose(struct page *page, struct applicant *applicants,
                   size_t count)
{
    while (page->team_count < PAGE_TEAMS_MAX) {
        struct applicant *best = next_best(applicants, count, 2);

        /* A lone task, such as a batch script, is the last resort. */
        if (!best && page->team_count == 0)
            best = next_best(applicants, count, 1);
        if (!best)
            return;
        page->teams[page->team_count++] = best->team;
        best->place = page->team_count;
    }
}

int page_find_teams(struct page *page)
{
    size_t rank_count = page_count(page, REPORT_RANKS);
    size_t count =
        page_count(page, REPORT_WORLDS) + page_count(page, REPORT_STEPS);
    const struct report_world *worlds =
        report_rows(page->source->report, REPORT_WORLDS, page->error);
    struct applicant *applicants = calloc(count + 1, sizeof(*applicants));

    page->team_of = calloc(rank_count + 1, sizeof(*page->team_of));
    if (!worlds || !applicants || !page->team_of) {
        free(applicants);
        return -1;
    }
    for (size_t row = 0; row < rank_count; row++) {
        struct applicant *applicant = applicant_of(page, applicants, row);

        if (applicant)
            enrol(applicant, page->source->ranks, row);
    }
    for (size_t i = 0; i < page_count(page, REPORT_WORLDS); i++) {
        struct page_team *team = &applicants[i].team;

        if (team->size > 0 && worlds[i].size > team->size)
            team->size = worlds[i].size;
    }
    choose(page, applicants, count);
    for (size_t row = 0; row < rank_count; row++) {
        const struct applicant *applicant = applicant_of(page, applicants, row);

        page->team_of[row] = applicant ? applicant->place - 1 : JM_NONE;
    }
    free(applicants);
    return 0;
}
