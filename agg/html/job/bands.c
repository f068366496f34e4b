/* The phases over time of a few ranks: each group's lowest, and those that a
 * finding blames.
 */
#include <stdlib.h>

#include "agg/html/job/data.h"

#define BLAMED_MAX 3
/* More than a rank can record, so only a damaged report is cut. */
#define SPANS_MAX 1024

static json_t *describe_bands(const struct page *page, int32_t rank_row)
{
    const struct jm_source *source = page->source;
    double start_s =
        source->ranks[rank_row].start_time_s - source->job->start_time_s;
    struct report_span spans[SPANS_MAX];
    size_t first, count;
    json_t *bands;

    if (report_find(source->report, REPORT_SPANS, rank_row, &first, &count,
                    page->error)
        < 0)
        return NULL;
    if (count > SPANS_MAX)
        count = SPANS_MAX;
    if (report_read(source->report, REPORT_SPANS, first, count, spans,
                    page->error)
        < 0)
        return NULL;
    bands = json_array();
    for (const struct report_span *span = spans; span < spans + count; span++) {
        double from_s = start_s + span->start_s;

        if (span->phase_row != JM_NONE && isfinite(from_s + span->duration_s))
            bands = html_append(
                bands, PAGE_RECORD(
                           {"from", jm_number(from_s)},
                           {"to", jm_number(from_s + span->duration_s)},
                           {"phase", jm_phase_value(source, span->phase_row)}));
    }
    return bands;
}

static json_t *describe_lane(const struct page *page, int32_t rank_row)
{
    const struct report_rank *rank = &page->source->ranks[rank_row];

    page_name_rank(page, rank);
    return json_pack(
        "{so si so so}", "step", html_value(jm_step_value(rank->step)), "rank",
        rank->rank, "node", page_name(page->source->nodes[rank->node_row].name),
        "bands", describe_bands(page, rank_row));
}

/* Returns the new count. */
static size_t add_once(int32_t *rows, size_t count, int32_t row)
{
    for (size_t i = 0; i < count; i++)
        if (rows[i] == row)
            return count;
    rows[count] = row;
    return count + 1;
}

json_t *page_lanes(const struct page *page)
{
    const struct diagnosis *diagnosis = page->diagnosis;
    int32_t rows[BLAMED_MAX + PAGE_GROUPS_MAX];
    json_t *lanes = json_array();
    size_t count = 0;

    for (size_t i = 0; i < diagnosis->finding_count && count < BLAMED_MAX; i++)
        if (diagnosis->findings[i].rank_row != JM_NONE)
            count = add_once(rows, count, diagnosis->findings[i].rank_row);
    for (int group = 0; group < page->group_count; group++)
        count = add_once(rows, count, page->groups[group].first_row);
    for (size_t i = 0; i < count; i++)
        lanes = html_append(lanes, describe_lane(page, rows[i]));
    return lanes;
}
