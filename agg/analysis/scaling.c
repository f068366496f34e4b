#include "agg/analysis/scaling.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agg/analysis/highlights.h"

#define HOUR_S 3600

struct scaling_run scaling_describe(const char *name,
                                    const struct jm_source *source,
                                    struct efficiency efficiency)
{
    const struct report_job *job = source->job;
    int64_t cpus = highlight_allocated_cpus(source);
    struct scaling_run run = {
        .name = name,
        .job_id = job->job_id,
        .state = job->ending.state,
        .nodes = job->node_count,
        .ranks = highlight_rank_count(source),
        .elapsed_s = job->elapsed_s,
        .compute_s = isnan(efficiency.parallel) ? NAN : job->compute_s,
        .energy = job->energy,
        .efficiency = efficiency,
        .speedup = NAN,
        .scaling_efficiency = NAN,
        .computation_scaling = NAN,
    };

    run.cpus = cpus > 0 ? (double)cpus : fmax(run.ranks, 1);
    run.core_hours = run.cpus * run.elapsed_s / HOUR_S;
    snprintf(run.energy_covers, sizeof(run.energy_covers), "%s",
             job->energy_covers);
    return run;
}

static int compare_sizes(const void *left, const void *right)
{
    const struct scaling_run *a = left, *b = right;

    if (a->cpus != b->cpus)
        return ARRAY_ORDER(a->cpus, b->cpus);
    if (a->nodes != b->nodes)
        return ARRAY_ORDER(a->nodes, b->nodes);
    if (a->ranks != b->ranks)
        return ARRAY_ORDER(a->ranks, b->ranks);
    return strverscmp(a->name, b->name);
}

static bool completed(const struct scaling_run *run)
{
    return run->state == REPORT_STATE_COMPLETED;
}

static double figure_for(const struct scaling_run *run, enum scaling_mark mark)
{
    if (!completed(run))
        return NAN;
    if (mark == SCALING_QUICKEST)
        return run->elapsed_s;
    return mark == SCALING_CHEAPEST ? run->core_hours : run->energy.joules;
}

static void mark_least(struct scaling_run *runs, size_t count,
                       enum scaling_mark mark)
{
    double least = NAN;

    for (size_t i = 0; i < count; i++)
        least = fmin(least, figure_for(&runs[i], mark));
    for (size_t i = 0; i < count; i++)
        if (figure_for(&runs[i], mark) == least)
            runs[i].marks |= mark;
}

static const char *find_energy_doubt(const struct scaling_run *runs,
                                     size_t count)
{
    const struct scaling_run *first = NULL;
    bool some_lack_it = false;

    for (const struct scaling_run *run = runs; run < runs + count; run++) {
        if (!completed(run))
            continue;
        some_lack_it |= isnan(run->energy.joules) || run->energy.partial;
        if (isnan(run->energy.joules))
            continue;
        if (!first)
            first = run;
        if (strcmp(run->energy_covers, first->energy_covers) != 0)
            return "the jobs' energies cover different meters";
    }
    return first && some_lack_it ? "some of a job's energy was not measured"
                                 : NULL;
}

const char *scaling_compare(struct scaling_run *runs, size_t count)
{
    const char *energy_doubt = find_energy_doubt(runs, count);
    const struct scaling_run *base = NULL;

    qsort(runs, count, sizeof(*runs), compare_sizes);
    for (struct scaling_run *run = runs; run < runs + count; run++) {
        if (!completed(run))
            continue;
        if (!base)
            base = run;
        run->speedup = base->elapsed_s / run->elapsed_s;
        run->scaling_efficiency = run->speedup * base->cpus / run->cpus;
        run->computation_scaling = base->compute_s / run->compute_s;
    }
    mark_least(runs, count, SCALING_QUICKEST);
    mark_least(runs, count, SCALING_CHEAPEST);
    if (!energy_doubt)
        mark_least(runs, count, SCALING_MOST_FRUGAL);
    return energy_doubt;
}
