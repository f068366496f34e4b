#include <stdlib.h>

#include "agg/cli/roofline.h"
#include "agg/cli/support/table_command.h"
#include "common/array.h"

#define NO_BANDWIDTH                                                           \
    "memory bandwidth is missing for this job; 'joulemark show --all' says "   \
    "why"

static const char full_bar[] = "############";

/* A rank's traffic, in the whole run or in one phase. */
struct flow {
    const struct report_rank *rank;
    int32_t phase_row;
    int32_t quality;
    double bytes_per_s;
    /* Over the ranks of the same step, in the same phase. */
    double median_bytes_per_s;
    double most_bytes_per_s;
    double socket_bytes_per_s;
};

/* The table of whole runs lacks the last. */
static const struct jm_column columns[] = {
    {"step", JM_KIND_INTEGER},
    {"rank", JM_KIND_INTEGER},
    {"node", JM_KIND_TEXT},
    {"socket", JM_KIND_INTEGER},
    {"mem_bw_bytes_per_s", JM_KIND_BYTES_PER_S},
    {"mem_bw_quality", JM_KIND_TEXT},
    {"median_bytes_per_s", JM_KIND_BYTES_PER_S},
    {"vs_median", JM_KIND_CHANGE},
    {"socket_total_bytes_per_s", JM_KIND_BYTES_PER_S},
    {"socket_share", JM_KIND_SHARE},
    {"bar", JM_KIND_TEXT},
    {"phase", JM_KIND_TEXT},
};

static void get_row(const void *context, size_t row, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct flow *flow = (const struct flow *)rows->rows + row;
    const double bar_length = sizeof(full_bar) - 1;
    double filled =
        ceil(bar_length * flow->bytes_per_s / flow->most_bytes_per_s);

    *values++ = jm_step_value(flow->rank->step);
    *values++ = jm_natural(flow->rank->rank);
    *values++ = jm_node_value(&rows->source, flow->rank->node_row);
    *values++ = jm_natural(flow->rank->package);
    *values++ = jm_figure(flow->bytes_per_s, flow->quality);
    *values++ = jm_quality_value(flow->quality);
    *values++ = jm_figure(flow->median_bytes_per_s, flow->quality);
    *values++ = jm_number(flow->bytes_per_s / flow->median_bytes_per_s - 1);
    *values++ = jm_figure(flow->socket_bytes_per_s, flow->quality);
    *values++ = jm_number(flow->bytes_per_s / flow->socket_bytes_per_s);
    *values++ = jm_string(
        full_bar + (size_t)(bar_length - fmin(fmax(filled, 0), bar_length)));
    *values = jm_phase_value(&rows->source, flow->phase_row);
}

static int compare_groups(const struct flow *a, const struct flow *b)
{
    if (a->rank->step != b->rank->step)
        return ARRAY_ORDER(a->rank->step, b->rank->step);
    return ARRAY_ORDER(a->phase_row, b->phase_row);
}

static int compare_rates(const void *left, const void *right)
{
    const struct flow *a = left, *b = right;
    int order = compare_groups(a, b);

    return order ? order : ARRAY_ORDER(a->bytes_per_s, b->bytes_per_s);
}

static int compare_sockets(const void *left, const void *right)
{
    const struct flow *a = left, *b = right;
    int order = compare_groups(a, b);

    if (order == 0)
        order = ARRAY_ORDER(a->rank->node_row, b->rank->node_row);
    return order ? order : ARRAY_ORDER(a->rank->package, b->rank->package);
}

static void find_medians(struct flow *flows, size_t count)
{
    qsort(flows, count, sizeof(*flows), compare_rates);
    for (size_t first = 0, end = 0; first < count; first = end) {
        double median;

        while (end < count && compare_groups(&flows[first], &flows[end]) == 0)
            end++;
        median = (flows[(first + end - 1) / 2].bytes_per_s
                  + flows[(first + end) / 2].bytes_per_s)
                 / 2;
        for (size_t i = first; i < end; i++) {
            flows[i].median_bytes_per_s = median;
            flows[i].most_bytes_per_s = flows[end - 1].bytes_per_s;
        }
    }
}

static void sum_sockets(struct flow *flows, size_t count)
{
    qsort(flows, count, sizeof(*flows), compare_sockets);
    for (size_t first = 0, end = 0; first < count; first = end) {
        double sum = flows[first].rank->package == JM_NONE ? NAN : 0;

        while (end < count && compare_sockets(&flows[first], &flows[end]) == 0)
            sum += flows[end++].bytes_per_s;
        for (size_t i = first; i < end; i++)
            flows[i].socket_bytes_per_s = sum;
    }
}

struct gathering {
    const struct jm_source *source;
    struct array flows;
};

static int add_flow(struct gathering *all, size_t rank_row, int32_t phase_row,
                    double bytes_per_s, int32_t quality)
{
    struct flow flow = {.rank = &all->source->ranks[rank_row],
                        .phase_row = phase_row,
                        .quality = quality,
                        .bytes_per_s = bytes_per_s};

    return array_append(&all->flows, &flow, sizeof(flow),
                        isfinite(bytes_per_s) != 0)
               ? 0
               : -1;
}

/* Takes over the flows; `result` says whether gathering them went well. */
static void *finish(struct gathering *all, int result, size_t *count,
                    struct jm_error *error)
{
    if (result == 0 && !array_append(&all->flows, NULL, sizeof(struct flow), 0))
        result = jm_fail(error, "not enough memory to compare the ranks");
    if (result < 0) {
        array_release(&all->flows);
        return NULL;
    }
    *count = all->flows.count;
    find_medians(all->flows.items, *count);
    sum_sockets(all->flows.items, *count);
    return all->flows.items;
}

static void *gather_runs(const struct jm_source *source, size_t *count,
                         struct jm_error *error)
{
    struct gathering all = {.source = source};
    int result = 0;

    for (size_t i = 0; i < report_count(source->report, REPORT_RANKS); i++)
        if (add_flow(&all, i, JM_NONE, source->ranks[i].mem_bw_bytes_per_s,
                     source->ranks[i].mem_bw_quality)
            < 0)
            result = jm_fail(error, "not enough memory to compare the ranks");
    return finish(&all, result, count, error);
}

static int add_phases(void *context, const void *rows, size_t count)
{
    const struct report_rank_phase *phase = rows;

    for (; count-- > 0; phase++)
        if (add_flow(context, (size_t)phase->rank_row, phase->phase_row,
                     phase->mem_bytes / phase->time_s, phase->mem_quality)
            < 0)
            return -1;
    return 0;
}

static void *gather_phases(const struct jm_source *source, size_t *count,
                           struct jm_error *error)
{
    struct gathering all = {.source = source};
    /* A median needs the ranks that the user did not ask for, too. */
    struct jm_source every_rank = *source;

    every_rank.wanted_ranks = NULL;
    return finish(&all,
                  jm_source_scan(&every_rank, REPORT_RANK_PHASES, add_phases,
                                 &all, error),
                  count, error);
}

static const struct jm_table_spec by_run = {
    .table = {.columns = columns,
              .column_count = JM_COUNT(columns) - 1,
              .brief_format =
                  "step,rank,node,socket,mem_bw,vs_median,socket_total,bar",
              .get_row = get_row},
    .default_keys = "step,rank",
    .top_keys = "-mem_bw",
    .when_empty = NO_BANDWIDTH,
    .derive = gather_runs,
};

static const struct jm_table_spec by_phase = {
    .table = {.columns = columns,
              .column_count = JM_COUNT(columns),
              .brief_format =
                  "phase,rank,node,mem_bw,vs_median,socket_total,bar",
              .get_row = get_row},
    .default_keys = "step,phase,rank",
    .top_keys = "-mem_bw",
    .when_empty = NO_BANDWIDTH,
    .derive = gather_phases,
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description = "Compare the ranks' memory bandwidth: each against its "
                       "step's median, and\n"
                       "against the sum of the step's ranks on its socket.\n",
        .own_options =
            "      --by-phase     a row for each rank and phase\n"
            "      --roofline     place each step on the roofline, or each "
            "phase\n"
            "      --by-rank      with --roofline, a row for each rank\n",
        .example = "  joulemark bandwidth 1234 --phase=solve --sort=mem_bw "
                   "--top=10\n",
        .specs = {[0] = &by_run,
                  [JM_BY_RANK] = &by_run,
                  [JM_BY_PHASE] = &by_phase,
                  [JM_BY_RANK | JM_BY_PHASE] = &by_phase,
                  [JM_ROOFLINE] = &jm_roofline_steps,
                  [JM_ROOFLINE | JM_BY_PHASE] = &jm_roofline_phases,
                  [JM_ROOFLINE | JM_BY_RANK] = &jm_roofline_ranks,
                  [JM_ROOFLINE | JM_BY_RANK | JM_BY_PHASE] =
                      &jm_roofline_rank_phases},
    };

    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_bandwidth = {
    .name = "bandwidth",
    .purpose = "the ranks' memory bandwidth, side by side",
    .run = run,
};
