#include "agg/cli/support/trace.h"

#include <stdlib.h>

#include "agg/report/meter_series.h"
#include "agg/view/cells.h"
#include "agg/view/json.h"
#include "agg/view/view.h"

#define DEPTH_MAX 64
#define TIME_MAX_S 1e9

struct trace {
    const struct jm_source *source;
    FILE *out;
    bool *nodes; /* whether each is written */
    bool started;
    bool failed; /* for lack of memory */

    /* The phases that are open in the rank at hand, outermost first. */
    int32_t rank_row;
    size_t depth;
    int32_t open_rows[DEPTH_MAX];
    int64_t open_since_us[DEPTH_MAX];
    int64_t now_us;
};

/* Since the job's start. */
static int64_t trace_us(const struct trace *trace, double time_s)
{
    double since_s = time_s - trace->source->job->start_time_s;

    return llround(fmin(fmax(since_s, 0), TIME_MAX_S) * 1e6);
}

/* Takes `event`. Ids start at 1, since 0 is the kernel's idle task. */
static void write_event(struct trace *trace, json_t *event, const char *name,
                        int32_t node_row, int32_t rank_row)
{
    /* Viewers take a thread with its process's id for the main one. */
    json_int_t first_thread =
        1 + (json_int_t)report_count(trace->source->report, REPORT_NODES);

    fputs(trace->started ? ",\n" : "\n", trace->out);
    trace->started = true;
    trace->failed |=
        json_object_set_new(event, "name", jm_json_string(name)) < 0
        || json_object_set_new(event, "pid", json_integer(node_row + 1)) < 0
        || (rank_row != JM_NONE
            && json_object_set_new(event, "tid",
                                   json_integer(first_thread + rank_row))
                   < 0)
        || json_dumpf(event, trace->out, JM_JSON_FLAGS | JSON_COMPACT) < 0;
    json_decref(event);
}

static void write_name(struct trace *trace, int32_t node_row, int32_t rank_row,
                       const char *name)
{
    write_event(trace,
                json_pack("{ss s{so}}", "ph", "M", "args", "name",
                          jm_json_string(name)),
                rank_row == JM_NONE ? "process_name" : "thread_name", node_row,
                rank_row);
}

static void write_slice(struct trace *trace, int32_t rank_row, const char *name,
                        int64_t start_us, int64_t end_us)
{
    write_event(trace,
                json_pack("{ss sI sI}", "ph", "X", "ts", (json_int_t)start_us,
                          "dur", (json_int_t)(end_us - start_us)),
                name, trace->source->ranks[rank_row].node_row, rank_row);
}

static int64_t rank_us(const struct trace *trace, int32_t row, double elapsed_s)
{
    const struct report_rank *rank = &trace->source->ranks[row];

    return trace_us(trace, rank->start_time_s
                               + fmax(fmin(elapsed_s, rank->elapsed_s), 0));
}

static void write_rank(struct trace *trace, int32_t row)
{
    const struct report_rank *rank = &trace->source->ranks[row];
    struct jm_value step = jm_step_value(rank->step);
    char name[64];

    snprintf(name, sizeof(name), "%s %d",
             rank->world_row == JM_NONE ? "task" : "rank", rank->rank);
    write_name(trace, rank->node_row, row, name);
    snprintf(name, sizeof(name), "step %s",
             step.text ? step.text : JM_FORMAT(JM_KIND_INTEGER, step.number));
    if (isfinite(rank->start_time_s + rank->elapsed_s))
        write_slice(trace, row, name, rank_us(trace, row, 0),
                    rank_us(trace, row, rank->elapsed_s));
}

static void close_phases(struct trace *trace, size_t depth)
{
    for (; trace->depth > depth; trace->depth--)
        write_slice(
            trace, trace->rank_row,
            trace->source->phases[trace->open_rows[trace->depth - 1]].path,
            trace->open_since_us[trace->depth - 1], trace->now_us);
}

/* A span names only the innermost phase. Those around it stay open for as long
 * as the spans lie in them. Slices that overlap would be dropped, so a span
 * never starts before the last one has ended.
 */
static void add_span(struct trace *trace, const struct report_span *span)
{
    int32_t inward[DEPTH_MAX];
    size_t first = DEPTH_MAX, kept = 0;
    int64_t start_us = rank_us(trace, span->rank_row, span->start_s);
    int64_t end_us = rank_us(trace, span->rank_row,
                             (double)span->start_s + span->duration_s);

    if (span->rank_row != trace->rank_row) {
        close_phases(trace, 0);
        trace->rank_row = span->rank_row;
        trace->now_us = 0;
    }
    for (int32_t row = span->phase_row; row != JM_NONE && first > 0;
         row = trace->source->phases[row].parent_row)
        inward[--first] = row;
    while (kept < trace->depth && first + kept < DEPTH_MAX
           && trace->open_rows[kept] == inward[first + kept])
        kept++;
    close_phases(trace, kept);
    start_us = start_us > trace->now_us ? start_us : trace->now_us;
    for (; first + trace->depth < DEPTH_MAX; trace->depth++) {
        trace->open_rows[trace->depth] = inward[first + trace->depth];
        trace->open_since_us[trace->depth] = start_us;
    }
    trace->now_us = end_us > start_us ? end_us : start_us;
}

static int add_spans(void *context, const void *rows, size_t count)
{
    struct trace *trace = context;

    for (size_t i = 0; i < count && !ferror(trace->out); i++)
        add_span(trace, (const struct report_span *)rows + i);
    return trace->failed ? -1 : 0;
}

/* Writes power, and the metrics that the page draws. A viewer holds a counter's
 * value until the next one, so an interval's mean is written at its start.
 */
static int write_counter(void *context, const struct meter_interval *interval)
{
    struct trace *trace = context;
    const struct report_meter *meter = interval->meter;
    bool is_power = meter->kind == JM_METER_ENERGY;
    double time_s = trace->source->job->start_time_s + interval->from_s;
    char name[96];

    if ((!is_power && !interval->metric->chart)
        || !trace->nodes[meter->node_row] || !isfinite(interval->value))
        return 0;
    snprintf(name, sizeof(name), "%s %s %d",
             is_power ? "power" : interval->metric->series,
             report_domain_name(meter->domain),
             meter->index < 0 ? 0 : meter->index);
    write_event(trace,
                json_pack("{ss sI s{sf}}", "ph", "C", "ts",
                          (json_int_t)trace_us(trace, time_s), "args",
                          jm_metric_series_unit(interval->metric),
                          round(interval->value * 1e3) / 1e3),
                name, meter->node_row, JM_NONE);
    return 0;
}

static int write_events(struct trace *trace, struct jm_error *error)
{
    const struct jm_source *source = trace->source;
    const bool *wanted = source->wanted_ranks;

    for (size_t i = 0; i < report_count(source->report, REPORT_RANKS); i++) {
        if (!wanted || wanted[i]) {
            trace->nodes[source->ranks[i].node_row] = true;
            write_rank(trace, (int32_t)i);
        }
    }
    for (size_t i = 0; i < report_count(source->report, REPORT_NODES); i++) {
        trace->nodes[i] |= !wanted;
        if (trace->nodes[i])
            write_name(trace, (int32_t)i, JM_NONE, source->nodes[i].name);
    }
    if (jm_source_scan(source, REPORT_SPANS, add_spans, trace, error) < 0)
        return -1;
    close_phases(trace, 0);
    return meter_series_scan(source, write_counter, trace, error);
}

int jm_trace_write(const struct jm_source *source, FILE *out,
                   struct jm_error *error)
{
    struct trace trace = {
        .source = source,
        .out = out,
        .nodes = calloc(report_count(source->report, REPORT_NODES) + 1,
                        sizeof(bool)),
        .rank_row = JM_NONE,
    };
    int result = 0;

    fputs("{\"traceEvents\":[", out);
    if (trace.nodes)
        result = write_events(&trace, error);
    if (!trace.nodes || trace.failed)
        result = jm_fail(error, "not enough memory for the trace");
    fputs("\n]}\n", out);
    free(trace.nodes);
    return result;
}
