#include "agg/analysis/comparison.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void describe_job(struct comparison *row, size_t side,
                         const struct jm_source *run, double efficiency)
{
    double bytes = 0, time_s = 0;

    for (size_t i = 0; i < report_count(run->report, REPORT_RANKS); i++) {
        const struct report_rank *rank = &run->ranks[i];

        if (isfinite(rank->mem_bw_bytes_per_s + rank->elapsed_s)) {
            bytes += rank->mem_bw_bytes_per_s * rank->elapsed_s;
            time_s += rank->elapsed_s;
            row->estimated[side][METRIC_BANDWIDTH] |=
                rank->mem_bw_quality != JM_QUALITY_MEASURED;
        }
    }
    row->figures[side][METRIC_TIME] = run->job->elapsed_s;
    row->figures[side][METRIC_ENERGY] = run->job->energy.joules;
    row->figures[side][METRIC_EFFICIENCY] = efficiency;
    row->figures[side][METRIC_BANDWIDTH] = bytes / time_s;
    row->estimated[side][METRIC_ENERGY] =
        run->job->energy.quality != JM_QUALITY_MEASURED;
}

static void describe_phase(struct comparison *row, size_t side,
                           const struct report_phase *phase)
{
    row->phase = phase->path;
    row->figures[side][METRIC_TIME] = phase->time_s / phase->rank_count;
    row->figures[side][METRIC_ENERGY] = phase->energy_j;
    row->figures[side][METRIC_EFFICIENCY] =
        (phase->time_s - phase->mpi_s) / phase->rank_count / phase->time_max_s;
    row->figures[side][METRIC_BANDWIDTH] = phase->mem_bytes / phase->time_s;
    row->estimated[side][METRIC_ENERGY] =
        phase->energy_quality != JM_QUALITY_MEASURED;
    row->estimated[side][METRIC_BANDWIDTH] =
        phase->mem_quality != JM_QUALITY_MEASURED;
}

struct entry {
    const struct report_phase *phase;
    size_t side;
};

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = strverscmp(a->phase->path, b->phase->path);

    return order ? order : (int)a->side - (int)b->side;
}

struct comparison *comparison_make(const struct jm_source runs[2],
                                   const double efficiencies[2], size_t *count)
{
    size_t total = report_count(runs[0].report, REPORT_PHASES)
                   + report_count(runs[1].report, REPORT_PHASES);
    struct entry *entries = calloc(total + 1, sizeof(*entries));
    struct comparison *rows = calloc(total + 1, sizeof(*rows));
    size_t filled = 0;

    if (!entries || !rows) {
        free(entries);
        free(rows);
        return NULL;
    }
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i <= total; i++)
            for (size_t metric = 0; metric < METRIC_COUNT; metric++)
                rows[i].figures[side][metric] = NAN;
        describe_job(rows, side, &runs[side], efficiencies[side]);
        for (size_t i = 0; i < report_count(runs[side].report, REPORT_PHASES);
             i++)
            entries[filled++] = (struct entry){&runs[side].phases[i], side};
    }
    qsort(entries, filled, sizeof(*entries), compare_entries);
    *count = 1;
    for (size_t i = 0; i < filled; i++) {
        if (i == 0 || entries[i - 1].side >= entries[i].side
            || strcmp(entries[i - 1].phase->path, entries[i].phase->path) != 0)
            ++*count;
        describe_phase(&rows[*count - 1], entries[i].side, entries[i].phase);
    }
    free(entries);
    return rows;
}

double comparison_change(const struct comparison *row, enum metric metric)
{
    double before = row->figures[0][metric], after = row->figures[1][metric];

    return before == after ? 0 : (after - before) / before;
}

double comparison_loss(const struct comparison *row, enum metric metric)
{
    bool more_is_worse = metric == METRIC_TIME || metric == METRIC_ENERGY;

    return comparison_change(row, metric) * (more_is_worse ? 1 : -1);
}

const char *comparison_energy_mismatch(const struct jm_source runs[2])
{
    const struct report_job *a = runs[0].job, *b = runs[1].job;

    if (isnan(a->energy.joules + b->energy.joules))
        return NULL;
    if (a->energy.partial || b->energy.partial)
        return "some of a job's energy was not measured";
    if (strcmp(a->energy_covers, b->energy_covers) != 0)
        return "the jobs' energies cover different meters";
    return NULL;
}
