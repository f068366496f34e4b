#include <stdlib.h>

#include "agg/cli/support/table_command.h"
#include "agg/report/meter_series.h"
#include "common/array.h"

/* Both tables have the first columns. The rest are for --by-meter. */
#define NODE_COLUMN_COUNT 6
static const struct jm_column columns[] = {
    {"node", JM_KIND_TEXT},         {"metric", JM_KIND_TEXT},
    {"elapsed_s", JM_KIND_SECONDS}, {"value", JM_KIND_NUMBER},
    {"unit", JM_KIND_TEXT},         {"duration_s", JM_KIND_SECONDS},
    {"domain", JM_KIND_TEXT},       {"index", JM_KIND_INTEGER},
    {"source", JM_KIND_TEXT},
};

/* An interval of one meter, or of all a node's meters of one kind. */
struct series_row {
    const struct report_meter *meter; /* the first of them */
    double from_s, to_s;
    double value;
    int32_t quality;
};

static void get_row(const void *context, size_t index, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct series_row *row =
        (const struct series_row *)rows->rows + index;
    const struct jm_metric *metric = &jm_meter_metrics[row->meter->kind];

    *values++ = jm_node_value(&rows->source, row->meter->node_row);
    *values++ = jm_string(metric->series);
    *values++ = jm_number(row->to_s);
    *values++ = jm_figure(row->value, row->quality);
    *values++ = jm_string(jm_metric_series_unit(metric));
    *values++ = jm_number(row->to_s - row->from_s);
    if (rows->spec->table.column_count == NODE_COLUMN_COUNT)
        return;
    *values++ = jm_string(report_domain_name(row->meter->domain));
    *values++ = jm_natural(row->meter->index);
    *values = jm_string(row->meter->source);
}

/* Energy meters overlap, so only those of the job's total are added up. */
static bool is_term(const struct report_meter *meter)
{
    return jm_meter_metric(meter->kind) && meter->channel == JM_NONE
           && (meter->kind != JM_METER_ENERGY || meter->in_total);
}

static int add_interval(void *context, const struct meter_interval *interval)
{
    struct series_row row = {interval->meter, interval->from_s, interval->to_s,
                             interval->value, interval->meter->quality};

    return array_append(context, &row, sizeof(row), 1) ? 0 : -1;
}

static int add_term(void *context, const struct meter_interval *interval)
{
    return is_term(interval->meter) ? add_interval(context, interval) : 0;
}

static void *collect(const struct jm_source *source,
                     int (*add)(void *, const struct meter_interval *),
                     size_t *count, struct jm_error *error)
{
    struct array rows = {0};

    /* This allocates, so that a table without rows is not NULL. */
    if (!array_append(&rows, NULL, sizeof(struct series_row), 0)) {
        jm_fail(error, "not enough memory for the series");
    } else if (meter_series_scan(source, add, &rows, error) == 0) {
        *count = rows.count;
        return rows.items;
    }
    array_release(&rows);
    return NULL;
}

static void *derive_by_meter(const struct jm_source *source, size_t *count,
                             struct jm_error *error)
{
    return collect(source, add_interval, count, error);
}

static int compare_rows(const void *left, const void *right)
{
    const struct series_row *a = left, *b = right;

    if (a->meter->node_row != b->meter->node_row)
        return ARRAY_ORDER(a->meter->node_row, b->meter->node_row);
    if (a->meter->kind != b->meter->kind)
        return ARRAY_ORDER(a->meter->kind, b->meter->kind);
    return a->to_s != b->to_s ? ARRAY_ORDER(a->to_s, b->to_s)
                              : ARRAY_ORDER(a->from_s, b->from_s);
}

static size_t sum_index(const struct report_meter *meter)
{
    return (size_t)meter->node_row * JM_METER_KIND_COUNT + (size_t)meter->kind;
}

/* Returns how many meters each sum has, by sum_index(), or NULL. */
static size_t *count_terms(struct report *report, struct jm_error *error)
{
    const struct report_meter *meters =
        report_rows(report, REPORT_METERS, error);
    size_t *counts = calloc(report_count(report, REPORT_NODES) + 1,
                            JM_METER_KIND_COUNT * sizeof(*counts));

    if (!meters || !counts) {
        free(counts);
        jm_fail(error, "not enough memory for the series");
        return NULL;
    }
    for (size_t i = 0; i < report_count(report, REPORT_METERS); i++)
        if (is_term(&meters[i]))
            counts[sum_index(&meters[i])]++;
    return counts;
}

/* A node's meters are sampled together, so their intervals are the same. A sum
 * that lacks one of its meters is missing. Returns how many rows are left.
 */
static size_t add_up(struct series_row *rows, size_t count,
                     const size_t *term_counts)
{
    size_t kept = 0;

    qsort(rows, count, sizeof(*rows), compare_rows);
    for (size_t first = 0, end; first < count; first = end) {
        struct series_row sum = rows[first];

        for (end = first + 1;
             end < count && compare_rows(&sum, &rows[end]) == 0; end++) {
            sum.value += rows[end].value;
            if (rows[end].quality > sum.quality)
                sum.quality = rows[end].quality;
        }
        sum.value = end - first == term_counts[sum_index(sum.meter)]
                        ? jm_metric_combine(&jm_meter_metrics[sum.meter->kind],
                                            sum.value, (double)(end - first))
                        : NAN;
        rows[kept++] = sum;
    }
    return kept;
}

static void *derive_by_node(const struct jm_source *source, size_t *count,
                            struct jm_error *error)
{
    struct series_row *rows = collect(source, add_term, count, error);
    size_t *term_counts = rows ? count_terms(source->report, error) : NULL;

    if (!term_counts) {
        free(rows);
        return NULL;
    }
    *count = add_up(rows, *count, term_counts);
    free(term_counts);
    return rows;
}

#define NO_SERIES "the report has no series, as no node was sampled twice"

static const struct jm_table_spec by_node = {
    .table = {.columns = columns,
              .column_count = NODE_COLUMN_COUNT,
              .brief_format = "node,metric,elapsed,value,unit",
              .get_row = get_row},
    .top_keys = "-value",
    .when_empty = NO_SERIES,
    .derive = derive_by_node,
};

static const struct jm_table_spec by_meter = {
    .table = {.columns = columns,
              .column_count = JM_COUNT(columns),
              .brief_format = "node,metric,domain,index,elapsed,value,unit",
              .get_row = get_row},
    .top_keys = "-value",
    .when_empty = NO_SERIES,
    .derive = derive_by_meter,
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description =
            "List each node's power, traffic and other metrics over time. A "
            "value is the\nmean over the duration_s that ends elapsed_s after "
            "the job's start. It counts\nall that ran on the node, except in "
            "job_cpus.\n",
        .own_options = "      --by-meter     a row for each package, GPU, "
                       "network and file system\n",
        .example = "  joulemark series 1234 --node=n1 --csv\n",
        .specs = {[0] = &by_node, [JM_BY_METER] = &by_meter},
    };

    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_series = {
    .name = "series",
    .purpose = "power and traffic of each node over time",
    .run = run,
};
