#include "agg/analysis/highlights.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/array.h"

int32_t highlight_rank_count(const struct jm_source *source)
{
    int32_t most = 0;

    for (size_t i = 0; i < report_count(source->report, REPORT_STEPS); i++) {
        const struct report_step *step = &source->steps[i];

        if (step->rank_count > most)
            most = step->rank_count;
    }
    return most;
}

const struct report_note *highlight_note(const struct jm_source *source,
                                         const char *topic)
{
    const struct report_note *best = NULL;

    for (size_t i = 0; i < report_count(source->report, REPORT_NOTES); i++) {
        const struct report_note *note = &source->notes[i];

        if (strcmp(note->topic, topic) == 0
            && (!best || note->node_count > best->node_count))
            best = note;
    }
    return best;
}

const struct report_rank *highlight_largest_rank(const struct jm_source *source)
{
    const struct report_rank *largest = NULL;

    for (size_t i = 0; i < report_count(source->report, REPORT_RANKS); i++) {
        const struct report_rank *rank = &source->ranks[i];

        if (rank->peak_rss_bytes > (largest ? largest->peak_rss_bytes : 0))
            largest = rank;
    }
    return largest;
}

static int compare_bandwidths(const void *left, const void *right)
{
    const struct report_rank *a = *(const struct report_rank *const *)left;
    const struct report_rank *b = *(const struct report_rank *const *)right;

    return ARRAY_ORDER(a->mem_bw_bytes_per_s, b->mem_bw_bytes_per_s);
}

struct jm_spread highlight_bandwidth(const struct jm_source *source)
{
    const size_t size = sizeof(const struct report_rank *);
    size_t total = report_count(source->report, REPORT_RANKS), count = 0;
    bool has_mpi = report_count(source->report, REPORT_WORLDS) > 0;
    const struct report_rank **ranks = calloc(total + 1, size);
    struct jm_spread spread = {0};

    for (size_t i = 0; ranks && i < total; i++)
        if (isfinite(source->ranks[i].mem_bw_bytes_per_s)
            && (source->ranks[i].world_row != JM_NONE || !has_mpi))
            ranks[count++] = &source->ranks[i];
    if (count > 0) {
        qsort(ranks, count, size, compare_bandwidths);
        spread =
            (struct jm_spread){ranks[0], ranks[count / 2], ranks[count - 1]};
    }
    free(ranks);
    return spread;
}

static size_t pick_top(const struct jm_source *source, enum report_table table,
                       double (*time_s)(const struct jm_source *, size_t),
                       size_t *rows, size_t limit)
{
    size_t count = 0;

    for (size_t row = 0; row < report_count(source->report, table); row++) {
        size_t place = count;

        if (!(time_s(source, row) > 0))
            continue;
        while (place > 0
               && time_s(source, rows[place - 1]) < time_s(source, row))
            place--;
        if (place == limit)
            continue;
        if (count < limit)
            count++;
        memmove(rows + place + 1, rows + place,
                (count - place - 1) * sizeof(*rows));
        rows[place] = row;
    }
    return count;
}

static double call_time_s(const struct jm_source *source, size_t row)
{
    return source->calls[row].setup ? 0 : source->calls[row].time_s;
}

static double phase_time_s(const struct jm_source *source, size_t row)
{
    return source->phases[row].time_s;
}

size_t highlight_top_calls(const struct jm_source *source, size_t *rows,
                           size_t limit)
{
    return pick_top(source, REPORT_CALLS, call_time_s, rows, limit);
}

size_t highlight_top_phases(const struct jm_source *source, size_t *rows,
                            size_t limit)
{
    return pick_top(source, REPORT_PHASES, phase_time_s, rows, limit);
}
