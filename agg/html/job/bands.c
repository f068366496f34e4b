/* The phases to mark over time: those of each group's lowest rank, at the
 * deepest level at which they are few enough to read.
 */
#include <stdlib.h>

#include "agg/html/job/data.h"

#define SLOT_COUNT 500
#define BANDS_MAX 24
#define DEPTH_MAX 4
#define SPANS_MAX 65536

/* Each slot gets the phase that its middle lies in. */
static void mark_span(const struct report_job *job,
                      const struct report_rank *rank,
                      const struct report_span *span, int32_t *slots)
{
    double per_s = SLOT_COUNT / job->elapsed_s;
    double start_s = rank->start_time_s - job->start_time_s + span->start_s;
    double first = round(start_s * per_s);
    double end = round((start_s + span->duration_s) * per_s);

    if (!(first < end && first < SLOT_COUNT))
        return;
    for (int i = (int)fmax(first, 0); i < end && i < SLOT_COUNT; i++)
        slots[i] = span->phase_row;
}

static int mark_rank(const struct page *page, int32_t rank_row, int32_t *slots)
{
    const struct jm_source *source = page->source;
    struct report_span *spans;
    size_t first, count;
    int result = -1;

    if (report_find(source->report, REPORT_SPANS, rank_row, &first, &count,
                    page->error)
        < 0)
        return -1;
    if (count > SPANS_MAX)
        count = SPANS_MAX;
    spans = calloc(count + 1, sizeof(*spans));
    if (spans)
        result = report_read(source->report, REPORT_SPANS, first, count, spans,
                             page->error);
    for (size_t i = 0; i < count && result == 0; i++)
        mark_span(source->job, &source->ranks[rank_row], &spans[i], slots);
    free(spans);
    return result;
}

/* Parents come first, so a damaged report cannot make these loops endless. */
static int32_t parent_of(const struct report_phase *phases, int32_t row)
{
    return phases[row].parent_row < row ? phases[row].parent_row : JM_NONE;
}

static int32_t ancestor_at(const struct report_phase *phases, int32_t row,
                           int depth)
{
    for (int32_t above = row; above != JM_NONE;
         above = parent_of(phases, above)) {
        if (--depth < 0)
            row = parent_of(phases, row);
    }
    return row;
}

/* Moves the slots up to `depth`, and returns how many bands are left. */
static int coarsen(const struct report_phase *phases, int32_t *slots, int depth)
{
    int count = 0;

    for (int i = 0; i < SLOT_COUNT; i++) {
        slots[i] = ancestor_at(phases, slots[i], depth);
        count += slots[i] != JM_NONE && (i == 0 || slots[i] != slots[i - 1]);
    }
    return count;
}

static json_t *describe_bands(const struct jm_source *source,
                              const int32_t *slots)
{
    double slot_s = source->job->elapsed_s / SLOT_COUNT;
    json_t *bands = json_array();

    for (int first = 0, end = 1; end <= SLOT_COUNT; end++) {
        if (end < SLOT_COUNT && slots[end] == slots[first])
            continue;
        if (slots[first] != JM_NONE)
            bands = html_append(
                bands,
                PAGE_RECORD({"from", jm_number(first * slot_s)},
                            {"to", jm_number(end * slot_s)},
                            {"label", jm_phase_value(source, slots[first])}));
        first = end;
    }
    return bands;
}

json_t *page_bands(const struct page *page)
{
    int32_t slots[SLOT_COUNT];

    for (int i = 0; i < SLOT_COUNT; i++)
        slots[i] = JM_NONE;
    for (int group = page->group_count; group-- > 0;) {
        if (mark_rank(page, page->groups[group].first_row, slots) < 0)
            return NULL;
    }
    for (int depth = DEPTH_MAX; depth > 0; depth--) {
        if (coarsen(page->source->phases, slots, depth) <= BANDS_MAX)
            break;
    }
    return describe_bands(page->source, slots);
}
