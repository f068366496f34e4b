/* Ranks by phases. A cell of several ranks stands for the one that is furthest
 * from the phase's mean, so that one straggler shows among 100,000.
 */
#include <stdlib.h>

#include "agg/html/job/data.h"

#define BINS_MAX 256
#define PHASES_MAX 20
#define TRIFLE_SHARE 0.002
/* The first line is the whole run. */
#define LINES_MAX (1 + PHASES_MAX)

enum metric {
    METRIC_COMPUTE,
    METRIC_MPI,
    METRIC_TIME,
    METRIC_BANDWIDTH,
    METRIC_ENERGY,
    METRIC_COUNT,
};

struct strip {
    struct page_spread all;
    struct page_spread bins[BINS_MAX];
    bool estimated;
};

struct heat_map {
    const struct page *page;
    int group;
    int64_t bin_width;
    int line_count;
    int *line_of; /* for each phase; 0 if it is not shown */
    int32_t phase_rows[LINES_MAX];
    struct strip strips[LINES_MAX][METRIC_COUNT];
};

static void add_values(struct heat_map *map, int line,
                       const struct report_rank *rank,
                       const struct jm_value *values)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        struct strip *strip = &map->strips[line][metric];

        page_spread_add(&strip->all, rank, values[metric].number);
        page_spread_add(&strip->bins[rank->rank / map->bin_width], rank,
                        values[metric].number);
        strip->estimated |= values[metric].estimated;
    }
}

static void add_rank(struct heat_map *map, const struct report_rank *rank)
{
    const struct jm_value values[METRIC_COUNT] = {
        [METRIC_COMPUTE] = jm_number(rank->compute_s),
        [METRIC_MPI] = jm_number(rank->mpi_s),
        [METRIC_TIME] = jm_number(rank->elapsed_s),
        [METRIC_BANDWIDTH] =
            jm_figure(rank->mem_bw_bytes_per_s, rank->mem_bw_quality),
        [METRIC_ENERGY] = jm_figure(rank->energy_j, rank->energy_quality),
    };

    add_values(map, 0, rank, values);
}

static void add_rank_phase(void *context, const void *row)
{
    struct heat_map *map = context;
    const struct report_rank_phase *part = row;
    const struct report_rank *rank = &map->page->source->ranks[part->rank_row];
    double compute_s = part->time_s - part->mpi_s;
    const struct jm_value values[METRIC_COUNT] = {
        [METRIC_COMPUTE] = jm_number(compute_s < 0 ? 0 : compute_s),
        [METRIC_MPI] = jm_number(part->mpi_s),
        [METRIC_TIME] = jm_number(part->time_s),
        [METRIC_BANDWIDTH] =
            jm_figure(part->mem_bytes / part->time_s, part->mem_quality),
        [METRIC_ENERGY] = jm_figure(part->energy_j, rank->energy_quality),
    };

    if (map->page->group_of[part->rank_row] == map->group
        && map->line_of[part->phase_row])
        add_values(map, map->line_of[part->phase_row], rank, values);
}

/* A phase that a finding blames comes before all others. */
static double phase_weight_s(const void *context, size_t row)
{
    const struct page *page = context;

    for (size_t i = 0; i < page->diagnosis->finding_count; i++)
        if (page->diagnosis->findings[i].phase_row == (int32_t)row)
            return INFINITY;
    return page->source->phases[row].time_s;
}

/* Programs have many automatic phases of microseconds, which nobody chose. */
static bool is_trifle(const struct page *page, size_t row)
{
    const struct report_job *job = page->source->job;

    return page->source->phases[row].origin == JM_PHASE_AUTOMATIC
           && phase_weight_s(page, row)
                  < TRIFLE_SHARE * (job->compute_s + job->mpi_s);
}

static int choose_phases(struct heat_map *map)
{
    size_t count = page_count(map->page, REPORT_PHASES);
    bool *picked = calloc(count + 1, sizeof(*picked));
    int result = -1;

    map->phase_rows[map->line_count++] = JM_NONE;
    map->line_of = calloc(count + 1, sizeof(*map->line_of));
    if (picked && map->line_of)
        result =
            page_pick(map->page, count, phase_weight_s, 1, PHASES_MAX, picked);
    for (size_t row = 0; row < count && result == 0; row++) {
        if (!picked[row] || is_trifle(map->page, row))
            continue;
        map->line_of[row] = map->line_count;
        map->phase_rows[map->line_count++] = (int32_t)row;
    }
    free(picked);
    return result;
}

static json_t *describe_cell(const struct page *page,
                             const struct page_spread *bin, double mean)
{
    bool is_high = bin->high - mean >= mean - bin->low;
    const struct report_rank *rank = is_high ? bin->highest : bin->lowest;

    if (bin->count == 0)
        return json_null();
    page_name_rank(page, rank);
    return json_pack("[oi]", html_number(is_high ? bin->high : bin->low),
                     rank->rank);
}

static json_t *describe_strip(const struct heat_map *map, int line, int metric)
{
    const struct strip *strip = &map->strips[line][metric];
    int64_t size = map->page->groups[map->group].size;
    double mean = strip->all.sum / (double)strip->all.count;
    json_t *cells = json_array();

    for (int64_t bin = 0; bin * map->bin_width < size; bin++)
        cells = html_append(cells,
                            describe_cell(map->page, &strip->bins[bin], mean));
    return json_pack(
        "{so so so}", "phase",
        page_name(
            jm_phase_value(map->page->source, map->phase_rows[line]).text),
        "mean", html_value(jm_estimate(mean, strip->estimated)), "cells",
        cells);
}

static json_t *describe_metric(const struct heat_map *map, int metric)
{
    json_t *strips = json_array();

    for (int line = 0; line < map->line_count; line++) {
        if (map->strips[line][metric].all.count > 0)
            strips = html_append(strips, describe_strip(map, line, metric));
    }
    return strips;
}

static json_t *describe_map(struct heat_map *map)
{
    const struct page *page = map->page;

    if (choose_phases(map) < 0
        || page_scan(page, REPORT_RANK_PHASES, add_rank_phase, map) < 0)
        return NULL;
    for (size_t row = 0; row < page_count(page, REPORT_RANKS); row++) {
        if (page->group_of[row] == map->group)
            add_rank(map, &page->source->ranks[row]);
    }
    return json_pack("{sI s{so so so so so}}", "binWidth",
                     (json_int_t)map->bin_width, "metrics", "compute",
                     describe_metric(map, METRIC_COMPUTE), "mpi",
                     describe_metric(map, METRIC_MPI), "time",
                     describe_metric(map, METRIC_TIME), "bandwidth",
                     describe_metric(map, METRIC_BANDWIDTH), "energy",
                     describe_metric(map, METRIC_ENERGY));
}

json_t *page_heat_map(const struct page *page, int group)
{
    struct heat_map *map = calloc(1, sizeof(*map));
    json_t *json;

    if (!map)
        return NULL;
    map->page = page;
    map->group = group;
    map->bin_width = page_bin_width(&page->groups[group], BINS_MAX);
    json = describe_map(map);
    free(map->line_of);
    free(map);
    return json;
}
