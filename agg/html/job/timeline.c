/* Power, traffic and the nodes' other metrics over time, summed over the job.
 */
#include <stdlib.h>
#include <string.h>

#include "agg/analysis/bandwidth.h"
#include "agg/html/job/data.h"
#include "agg/view/report_cells.h"

/* About as fine as a node's series, so that zooming shows all there is. Each
 * rank adds to each bin, so the largest jobs get fewer.
 */
#define BINS_MAX 900
#define LARGE_JOB_BINS 300
/* Of the time of a series' meters in a bin: with less that was measured, the
 * sum is missing, or scaled up and called an estimate.
 */
#define COVERAGE_KNOWN 0.5
#define COVERAGE_MEASURED 0.95

enum series_id {
    SERIES_NODE,
    SERIES_PACKAGE,
    SERIES_DRAM,
    SERIES_GPU,
    SERIES_READ,
    SERIES_WRITE,
    SERIES_TRAFFIC,
    SERIES_TOTAL,     /* of the meters that the job's energy adds up */
    SERIES_UNCHARGED, /* their part that was idle or other jobs' */
    /* These are sums of the ranks that were running. */
    SERIES_RANK_TRAFFIC,
    SERIES_CPU,
    SERIES_RSS,
    SERIES_MPI, /* but this one is their mean */
    /* And one for each kind of meter. It is used if the kind has a chart. */
    SERIES_METRIC,
    SERIES_COUNT = SERIES_METRIC + JM_METER_KIND_COUNT,
};

static const char *const series_names[SERIES_METRIC] = {
    [SERIES_NODE] = "node",
    [SERIES_PACKAGE] = "package",
    [SERIES_DRAM] = "dram",
    [SERIES_GPU] = "gpu",
    [SERIES_READ] = "read",
    [SERIES_WRITE] = "write",
    [SERIES_TRAFFIC] = "traffic",
    [SERIES_TOTAL] = "job",
    [SERIES_RANK_TRAFFIC] = "rankTraffic",
    [SERIES_CPU] = "cpu",
    [SERIES_RSS] = "rss",
    [SERIES_MPI] = "mpi",
};

/* What was counted between two times since the job's start. */
struct interval {
    double from_s, to_s;
    double amount;
    double measured_s;
};

struct series {
    struct interval bins[BINS_MAX]; /* the times are the outermost seen */
    double meter_count;
    bool has_values;
    bool estimated;
};

struct timeline {
    const struct page *page;
    int bin_count;
    double bin_s;
    struct report_meter_point meter_point; /* the last of each */
    struct report_rank_point rank_point;
    double charged_share; /* of the meter at hand: see charged_share_of() */
    struct series series[SERIES_COUNT];
};

/* JM_NONE for a meter that is not drawn. */
static int series_of(const struct report_meter *meter)
{
    const struct jm_metric *metric = jm_meter_metric(meter->kind);

    if (metric && metric->chart)
        return SERIES_METRIC + meter->kind;
    if (bandwidth_is_socket_meter(meter)) {
        if (meter->kind == JM_METER_BYTES)
            return SERIES_TRAFFIC;
        return meter->kind == JM_METER_READ_BYTES ? SERIES_READ : SERIES_WRITE;
    }
    switch (meter->kind == JM_METER_ENERGY ? meter->domain : JM_NONE) {
    case JM_DOMAIN_NODE:
        return SERIES_NODE;
    case JM_DOMAIN_PACKAGE:
        return SERIES_PACKAGE;
    case JM_DOMAIN_DRAM:
        return SERIES_DRAM;
    case JM_DOMAIN_GPU:
        return SERIES_GPU;
    default:
        return JM_NONE;
    }
}

static void spread_interval(struct timeline *timeline, int id,
                            struct interval whole)
{
    double first = floor(whole.from_s / timeline->bin_s);

    if (!isfinite(whole.amount + first + whole.to_s) || !(whole.measured_s > 0)
        || first >= timeline->bin_count)
        return;
    for (int i = first > 0 ? (int)first : 0; i < timeline->bin_count; i++) {
        struct interval *bin = &timeline->series[id].bins[i];
        double from_s = fmax(whole.from_s, i * timeline->bin_s);
        double to_s = fmin(whole.to_s, (i + 1) * timeline->bin_s);
        double share = (to_s - from_s) / (whole.to_s - whole.from_s);

        if (whole.to_s <= i * timeline->bin_s)
            return;
        if (to_s <= from_s)
            continue;
        bin->from_s = bin->measured_s > 0 ? fmin(bin->from_s, from_s) : from_s;
        bin->to_s = fmax(bin->to_s, to_s);
        timeline->series[id].has_values = true;
        bin->amount += share * whole.amount;
        bin->measured_s += share * whole.measured_s;
    }
}

static bool is_uncharged_part(const struct report_meter *meter)
{
    return meter->kind == JM_METER_IDLE_ENERGY
           || meter->kind == JM_METER_OTHERS_ENERGY;
}

/* Returns the weight of a meter's series in SERIES_TOTAL or SERIES_UNCHARGED,
 * or 0. What the job is not charged mostly has a series of its own. Any rest,
 * such as another job's GPU, is taken off evenly, so that the job's power adds
 * up to its energy.
 */
static double charged_share_of(const struct page *page,
                               const struct report_meter *meter)
{
    const struct report_meter *end =
        page->meters + page_count(page, REPORT_METERS);
    const struct report_meter *other = meter, *whole = NULL;
    double uncharged_j = 0;

    if (!meter->in_total && !is_uncharged_part(meter))
        return 0;
    while (other > page->meters && other[-1].node_row == meter->node_row)
        other--;
    for (; other < end && other->node_row == meter->node_row; other++) {
        if (other->domain != meter->domain || other->index != meter->index)
            continue;
        if (other->kind == JM_METER_ENERGY && other->in_total)
            whole = other;
        else if (is_uncharged_part(other))
            uncharged_j += fmax(other->total, 0);
    }
    if (!whole)
        return 0;
    return whole == meter ? fmax((whole->job_j + uncharged_j) / whole->total, 0)
                          : 1;
}

static void count_meter(struct series *series, bool estimated)
{
    series->meter_count++;
    series->estimated |= estimated;
}

static void begin_meter(struct timeline *timeline,
                        const struct report_meter *meter)
{
    bool estimated = jm_figure(0, meter->quality).estimated;
    int id = series_of(meter);

    timeline->charged_share = charged_share_of(timeline->page, meter);
    if (id != JM_NONE)
        count_meter(&timeline->series[id], estimated);
    if (meter->in_total && timeline->charged_share > 0)
        count_meter(&timeline->series[SERIES_TOTAL],
                    estimated || meter->job_j != meter->total);
}

static void add_meter_point(void *context, const void *row)
{
    struct timeline *timeline = context;
    const struct jm_source *source = timeline->page->source;
    const struct report_meter_point *point = row, last = timeline->meter_point;
    const struct report_meter *meter =
        &timeline->page->meters[point->meter_row];
    double start_s =
        source->nodes[meter->node_row].start_time_s - source->job->start_time_s;
    struct interval interval = {
        start_s + last.elapsed_s, start_s + point->elapsed_s,
        point->total - last.total, point->measured_s - last.measured_s};
    int id = series_of(meter);

    timeline->meter_point = *point;
    if (point->meter_row != last.meter_row) {
        begin_meter(timeline, meter);
        return;
    }
    if (id != JM_NONE)
        spread_interval(timeline, id, interval);
    interval.amount *= timeline->charged_share;
    if (timeline->charged_share > 0)
        spread_interval(timeline,
                        meter->in_total ? SERIES_TOTAL : SERIES_UNCHARGED,
                        interval);
}

static void add_rank_point(void *context, const void *row)
{
    struct timeline *timeline = context;
    const struct jm_source *source = timeline->page->source;
    const struct report_rank_point *point = row, last = timeline->rank_point;
    const struct report_rank *rank = &source->ranks[point->rank_row];
    double start_s = rank->start_time_s - source->job->start_time_s;
    struct interval interval = {
        start_s + last.elapsed_s, start_s + point->elapsed_s,
        point->cpu_s - last.cpu_s, point->elapsed_s - last.elapsed_s};

    timeline->rank_point = *point;
    if (point->rank_row != last.rank_row)
        return;
    spread_interval(timeline, SERIES_CPU, interval);
    /* A task that has ended has no memory left to read. */
    interval.amount = interval.measured_s
                      * (isnan(point->rss_bytes) ? last : *point).rss_bytes;
    spread_interval(timeline, SERIES_RSS, interval);
    interval.amount = point->mpi_s - last.mpi_s;
    spread_interval(timeline, SERIES_MPI, interval);
    interval.amount = point->memory_bytes - last.memory_bytes;
    spread_interval(timeline, SERIES_RANK_TRAFFIC, interval);
    timeline->series[SERIES_RANK_TRAFFIC].estimated |=
        jm_figure(0, rank->mem_bw_quality).estimated;
}

static struct jm_value rate_in(const struct timeline *timeline, int id, int i)
{
    const struct series *series = &timeline->series[id];
    const struct interval *bin = &series->bins[i];
    double seen_s = bin->to_s - bin->from_s;
    double coverage = series->meter_count > 0
                          ? bin->measured_s / (series->meter_count * seen_s)
                          : 1;
    double rate = bin->amount / (coverage * seen_s);

    if (!(seen_s > 0 && coverage >= COVERAGE_KNOWN))
        return jm_number(NAN);
    if (id == SERIES_TOTAL)
        rate -= timeline->series[SERIES_UNCHARGED].bins[i].amount / seen_s;
    else if (id == SERIES_MPI)
        rate = fmin(fmax(bin->amount / bin->measured_s, 0), 1);
    else if (id >= SERIES_METRIC)
        rate = jm_metric_combine(&jm_meter_metrics[id - SERIES_METRIC], rate,
                                 series->meter_count);
    return jm_estimate(rate, series->estimated || coverage < COVERAGE_MEASURED);
}

static json_t *describe_timeline(const struct timeline *timeline)
{
    json_t *all = json_object();

    for (int id = 0; id < SERIES_COUNT; id++) {
        const char *name = id < SERIES_METRIC
                               ? series_names[id]
                               : jm_meter_metrics[id - SERIES_METRIC].series;
        json_t *rates;

        if (!name || !timeline->series[id].has_values)
            continue;
        rates = json_array();
        for (int i = 0; i < timeline->bin_count; i++)
            rates = html_append(rates, html_value(rate_in(timeline, id, i)));
        all = html_put(all, name, page_pack_cells(rates));
    }
    return all;
}

json_t *page_timeline(const struct page *page)
{
    struct timeline *timeline = calloc(1, sizeof(*timeline));
    double elapsed_s = page->source->job->elapsed_s;
    json_t *json = NULL;

    if (!timeline)
        return NULL;
    timeline->page = page;
    if (elapsed_s > 0)
        timeline->bin_count = page_count(page, REPORT_RANKS) > PAGE_RANKS_MAX
                                  ? LARGE_JOB_BINS
                                  : BINS_MAX;
    timeline->bin_s = elapsed_s / timeline->bin_count;
    timeline->meter_point.meter_row = JM_NONE;
    timeline->rank_point.rank_row = JM_NONE;
    if (page_scan(page, REPORT_METER_POINTS, add_meter_point, timeline) == 0
        && page_scan(page, REPORT_RANK_POINTS, add_rank_point, timeline) == 0)
        json = describe_timeline(timeline);
    free(timeline);
    return json;
}

/* Some metric must have the chart. */
static const struct jm_metric *first_of_chart(const char *title)
{
    const struct jm_metric *metric = jm_meter_metrics;

    while (!metric->chart || strcmp(metric->chart, title) != 0)
        metric++;
    return metric;
}

static json_t *describe_chart(const struct jm_metric *first)
{
    const struct jm_metric *end = jm_meter_metrics + JM_METER_KIND_COUNT;
    json_t *lines = json_array();

    for (const struct jm_metric *metric = first; metric < end; metric++)
        if (metric->chart && strcmp(metric->chart, first->chart) == 0)
            lines = html_append(lines,
                                json_pack("{ss ss}", "series", metric->series,
                                          "label", metric->label));
    return json_pack("{ss ss so}", "title", first->chart, "kind",
                     page_kind_name(jm_unit_kind(jm_metric_series_unit(first))),
                     "lines", lines);
}

json_t *page_charts(void)
{
    json_t *charts = json_array();

    for (size_t i = 0; i < JM_METER_KIND_COUNT; i++) {
        const struct jm_metric *metric = &jm_meter_metrics[i];

        if (metric->chart && first_of_chart(metric->chart) == metric)
            charts = html_append(charts, describe_chart(metric));
    }
    return charts;
}
