#include "agg/cli/summary/summary_resources.h"

#include <inttypes.h>

#include "agg/analysis/highlights.h"
#include "agg/analysis/sizing.h"
#include "agg/view/cells.h"

#define NODE_NAME_WIDTH 16

void jm_summary_add_rank(struct text_layout *layout,
                         const struct jm_source *source,
                         const struct report_rank *rank)
{
    struct jm_value step = jm_step_value(rank->step);

    text_layout_add(layout, "%s %d", rank->world_row < 0 ? "task" : "rank",
                    rank->rank);
    if (report_count(source->report, REPORT_STEPS) > 1)
        text_layout_add(layout, " of step %s",
                        step.text ? step.text
                                  : JM_FORMAT(JM_KIND_INTEGER, step.number));
    if (report_count(source->report, REPORT_NODES) > 1)
        text_layout_add(layout, " on %s",
                        text_layout_name(layout,
                                         source->nodes[rank->node_row].name,
                                         NODE_NAME_WIDTH)
                            .text);
}

static void add_cpu(struct text_layout *layout, const struct jm_source *source)
{
    const struct report_job *job = source->job;
    double busy_cpus = job->cpu_s / job->elapsed_s;
    int64_t cpus = highlight_allocated_cpus(source);

    if (!isfinite(busy_cpus))
        return;
    text_layout_add(layout, "%s used, ",
                    JM_FORMAT(JM_KIND_SECONDS, job->cpu_s));
    if (cpus > 0)
        text_layout_add(layout, "%s of %" PRId64 " CPU%s",
                        JM_FORMAT(JM_KIND_SHARE, busy_cpus / (double)cpus),
                        cpus, JM_PLURAL(cpus));
    else
        text_layout_add(layout, "%.1f CPUs busy on average", busy_cpus);
}

/* A rank's peak includes its code, and the node's does not. So the node's can
 * be the lower one, and then says nothing new.
 */
static void write_memory(struct text_layout *layout,
                         const struct jm_source *source)
{
    const struct report_rank *rank = highlight_largest_rank(source);
    double node_bytes = highlight_memory_peak_bytes(source);

    if (!rank)
        return;
    text_layout_add(layout, "peak %s",
                    JM_FORMAT(JM_KIND_BYTES, rank->peak_rss_bytes));
    if (report_count(source->report, REPORT_RANKS) > 1) {
        text_layout_add(layout, " in ");
        jm_summary_add_rank(layout, source, rank);
    }
    if (node_bytes > rank->peak_rss_bytes)
        text_layout_add_if_room(layout, "; %s on one node",
                                JM_FORMAT(JM_KIND_BYTES, node_bytes));
    text_layout_end_line(layout, "Memory");
}

void jm_summary_write_gpus(struct text_layout *layout,
                           const struct jm_source *source)
{
    struct jm_error ignored;
    const struct report_gpu *gpus =
        report_rows(source->report, REPORT_GPUS, &ignored);
    double sum = 0, least = NAN, most = NAN, peak_bytes = NAN;
    size_t count = 0;

    for (size_t i = 0; gpus && i < report_count(source->report, REPORT_GPUS);
         i++) {
        if (!isfinite(gpus[i].utilization))
            continue;
        count++;
        sum += gpus[i].utilization;
        least = fmin(least, gpus[i].utilization);
        most = fmax(most, gpus[i].utilization);
        peak_bytes = fmax(peak_bytes, gpus[i].memory_peak_bytes);
    }
    if (count == 0)
        return;
    text_layout_add(layout, "%s busy",
                    JM_FORMAT(JM_KIND_SHARE, sum / (double)count));
    if (count > 1)
        text_layout_add(layout, " (mean of %zu, from %s to %s)", count,
                        JM_FORMAT(JM_KIND_SHARE, least),
                        JM_FORMAT(JM_KIND_SHARE, most));
    if (isfinite(peak_bytes))
        text_layout_add_if_room(layout, "; memory peak %s",
                                JM_FORMAT(JM_KIND_BYTES, peak_bytes));
    text_layout_end_line(layout, "GPU");
}

void jm_summary_write_use(struct text_layout *layout,
                          const struct jm_source *source)
{
    const struct report_rank *rank = highlight_largest_rank(source);
    bool has_one_line = layout->line_max == layout->line_count + 1;

    add_cpu(layout, source);
    if (has_one_line && rank && *layout->text)
        text_layout_add_if_room(layout, "; memory peak %s a rank",
                                JM_FORMAT(JM_KIND_BYTES, rank->peak_rss_bytes));
    text_layout_end_line(layout, "CPU");
    write_memory(layout, source);
}

static const char *separator(const struct text_layout *layout)
{
    return *layout->text ? ", " : "";
}

static void add_request(struct text_layout *layout, enum jm_kind kind,
                        double request, const char *what, double used)
{
    if (!isfinite(request))
        return;
    text_layout_add(layout, "%s%s%s", separator(layout),
                    JM_FORMAT(kind, request), what);
    if (isfinite(used / request))
        text_layout_add(layout, " (%s used)",
                        JM_FORMAT(JM_KIND_SHARE, used / request));
}

/* The sum of the GPUs' utilizations, or NaN unless all were measured. */
static double count_busy_gpus(const struct jm_source *source)
{
    size_t count = report_count(source->report, REPORT_GPUS);
    struct jm_error ignored;
    const struct report_gpu *gpus =
        report_rows(source->report, REPORT_GPUS, &ignored);
    double sum = 0;

    if (!gpus || (int64_t)count != source->job->gpu_request)
        return NAN;
    for (size_t i = 0; i < count; i++)
        sum += gpus[i].utilization;
    return sum;
}

static void write_advice(struct text_layout *layout,
                         const struct jm_source *source)
{
    struct sizing sizing = sizing_of(source);
    size_t count = source->earlier.count;
    char options[SIZING_TEXT_BYTES];

    if (!*sizing_options(sizing.advised_s, sizing.advised_bytes, options))
        return;
    text_layout_add(layout, "#SBATCH %s", options);
    if (count > 0)
        text_layout_add_if_room(layout, "  # by your last %zu runs", count + 1);
    text_layout_end_line(layout, "Next run");
}

void jm_summary_write_request(struct text_layout *layout,
                              const struct jm_source *source)
{
    const struct report_job *job = source->job;

    add_request(layout, JM_KIND_SECONDS, job->time_limit_s, "", job->elapsed_s);
    add_request(layout, JM_KIND_BYTES, sizing_memory_request_bytes(source),
                " a node", highlight_memory_peak_bytes(source));
    /* The line on CPU time has their use. */
    if (job->cpu_request > 0)
        add_request(layout, JM_KIND_INTEGER, job->cpu_request,
                    job->cpu_request > 1 ? " CPUs" : " CPU", NAN);
    if (job->gpu_request > 0)
        add_request(layout, JM_KIND_INTEGER, job->gpu_request,
                    job->gpu_request > 1 ? " GPUs" : " GPU",
                    count_busy_gpus(source));
    text_layout_end_paragraph(layout, "Requested", 2);
    write_advice(layout, source);
}
