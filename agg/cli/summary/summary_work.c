#include "agg/cli/summary/summary_work.h"

#include <inttypes.h>

#include "agg/analysis/highlights.h"
#include "agg/cli/summary/summary_functions.h"
#include "agg/cli/summary/summary_resources.h"

#define TOP_COUNT 4
#define SHOWN_SHARE_MIN 0.01
#define LONG_NAME_WIDTH 24

/* That is part of the ranks' compute_s, unless threads did it side by side. */
static double sum_io_s(const struct jm_source *source)
{
    bool has_mpi = isfinite(source->job->mpi_s);
    double io_s = 0;

    for (size_t i = 0; i < report_count(source->report, REPORT_RANKS); i++) {
        const struct report_rank *rank = &source->ranks[i];

        if (isfinite(rank->io_s + rank->compute_s)
            && isfinite(rank->mpi_s) == has_mpi)
            io_s += fmin(rank->io_s, rank->compute_s);
    }
    return io_s;
}

static void write_serial_time(struct text_layout *layout,
                              const struct jm_source *source)
{
    double share = sum_io_s(source) / source->job->compute_s;

    if (!(share >= SHOWN_SHARE_MIN))
        return;
    text_layout_add(layout, "%s compute, %s I/O",
                    JM_FORMAT(JM_KIND_SHARE, 1 - share),
                    JM_FORMAT(JM_KIND_SHARE, share));
    text_layout_end_line(layout, "Time");
}

static void write_time(struct text_layout *layout,
                       const struct jm_source *source)
{
    const struct report_job *job = source->job;
    double io_share = efficiency_time_share(job, sum_io_s(source));
    double setup_s = 0;

    if (report_count(source->report, REPORT_CALLS) == 0)
        write_serial_time(layout, source);
    if (report_count(source->report, REPORT_CALLS) == 0
        || highlight_note(source, JM_TOPIC_MPI)
        || !isfinite(efficiency_time_share(job, job->mpi_s)))
        return;
    for (size_t i = 0; i < report_count(source->report, REPORT_CALLS); i++) {
        if (source->calls[i].setup)
            setup_s += source->calls[i].time_s;
    }
    if (io_share < SHOWN_SHARE_MIN)
        io_share = 0;
    text_layout_add(
        layout, "%s compute, ",
        JM_FORMAT(
            JM_KIND_SHARE,
            fmax(efficiency_time_share(job, job->compute_s) - io_share, 0)));
    if (io_share > 0)
        text_layout_add(layout, "%s I/O, ", JM_FORMAT(JM_KIND_SHARE, io_share));
    text_layout_add(
        layout, "%s MPI",
        JM_FORMAT(JM_KIND_SHARE, efficiency_time_share(job, job->mpi_s)));
    if (efficiency_time_share(job, setup_s) >= SHOWN_SHARE_MIN)
        text_layout_add(
            layout, " (including %s to start and end MPI)",
            JM_FORMAT(JM_KIND_SHARE, efficiency_time_share(job, setup_s)));
    text_layout_end_line(layout, "Time");
}

static size_t top_count(size_t list_lines)
{
    return list_lines > 0 && list_lines < TOP_COUNT ? list_lines : TOP_COUNT;
}

static void write_calls(struct text_layout *layout,
                        const struct jm_source *source, size_t list_lines)
{
    size_t rows[TOP_COUNT];
    size_t count = highlight_top_calls(source, rows, top_count(list_lines));

    for (size_t i = 0; i < count; i++) {
        const struct report_call *call = &source->calls[rows[i]];
        struct jm_name name =
            text_layout_name(layout, call->name, LONG_NAME_WIDTH);
        struct jm_formatted share = jm_value_format(
            JM_KIND_SHARE, jm_figure(efficiency_time_share(
                                         source->job, efficiency_call_s(call)),
                                     call->time_quality));

        if (list_lines == 0) {
            if (!text_layout_add_if_room(layout, "%s%s %s", i ? ", " : "",
                                         name.text, share.text))
                break;
            continue;
        }
        text_layout_add(layout, "%5s  %s: %" PRId64 " call%s", share.text,
                        name.text, call->count, JM_PLURAL(call->count));
        if (call->bytes > 0)
            text_layout_add(layout, ", %s sent",
                            JM_FORMAT(JM_KIND_BYTES, (double)call->bytes));
        text_layout_end_line(layout, i ? "" : "MPI calls");
    }
    text_layout_end_line(layout, "MPI calls");
}

static void add_phase_details(struct text_layout *layout,
                              const struct report_phase *phase)
{
    text_layout_add(
        layout, ": %s a rank",
        JM_FORMAT(JM_KIND_SECONDS, phase->time_s / phase->rank_count));
    if (phase->mpi_s > 0)
        text_layout_add(layout, ", %s in MPI",
                        JM_FORMAT(JM_KIND_SHARE, phase->mpi_s / phase->time_s));
    if (isfinite(phase->energy_j))
        text_layout_add_if_room(layout, ", %s",
                                JM_FORMAT_FIGURE(JM_KIND_JOULES,
                                                 phase->energy_j,
                                                 phase->energy_quality));
}

static bool has_automatic_phases(const struct jm_source *source)
{
    for (size_t i = 0; i < report_count(source->report, REPORT_PHASES); i++)
        if (source->phases[i].origin != JM_PHASE_AUTOMATIC)
            return false;
    return true;
}

static void write_phases(struct text_layout *layout,
                         const struct jm_source *source, size_t list_lines)
{
    size_t rows[TOP_COUNT];
    size_t count = highlight_top_phases(source, rows, top_count(list_lines));
    const char *label = has_automatic_phases(source) ? "Time up to" : "Phases";
    double ranks_time_s = 0;

    for (size_t i = 0; i < report_count(source->report, REPORT_RANKS); i++) {
        if (isfinite(source->ranks[i].mpi_s))
            ranks_time_s += source->ranks[i].elapsed_s;
    }
    for (size_t i = 0; i < count; i++) {
        const struct report_phase *phase = &source->phases[rows[i]];
        struct jm_name name =
            text_layout_name(layout, phase->path, LONG_NAME_WIDTH);
        struct jm_formatted share = jm_value_format(
            JM_KIND_SHARE, jm_number(phase->time_s / ranks_time_s));

        if (list_lines == 0) {
            if (!text_layout_add_if_room(layout, "%s%s %s", i ? ", " : "",
                                         name.text, share.text))
                break;
            continue;
        }
        text_layout_add(layout, "%5s  %s", share.text, name.text);
        add_phase_details(layout, phase);
        text_layout_end_line(layout, i ? "" : label);
    }
    text_layout_end_line(layout, label);
}

static void write_efficiency(struct text_layout *layout, struct efficiency pop)
{
    if (!isfinite(pop.parallel + pop.load_balance))
        return;
    text_layout_add(layout, "%s parallel = %s load balance x %s communication",
                    JM_FORMAT(JM_KIND_SHARE, pop.parallel),
                    JM_FORMAT(JM_KIND_SHARE, pop.load_balance),
                    JM_FORMAT(JM_KIND_SHARE, pop.communication));
    text_layout_end_line(layout, "Efficiency");
}

static struct jm_formatted format_bandwidth(const struct report_rank *rank)
{
    return jm_value_format(
        JM_KIND_BYTES_PER_S,
        jm_figure(rank->mem_bw_bytes_per_s, rank->mem_bw_quality));
}

static void write_bandwidth(struct text_layout *layout,
                            const struct jm_source *source, bool with_outliers)
{
    struct jm_spread spread = highlight_bandwidth(source);

    if (!spread.least)
        return;
    text_layout_add(layout, "%s to memory",
                    JM_FORMAT_FIGURE(JM_KIND_BYTES_PER_S,
                                     spread.median_bytes_per_s,
                                     spread.most->mem_bw_quality));
    if (spread.least != spread.most)
        text_layout_add(layout, " a rank (median), from %s to %s",
                        format_bandwidth(spread.least).text,
                        format_bandwidth(spread.most).text);
    text_layout_end_line(layout, "Bandwidth");
    if (spread.least == spread.most || !with_outliers)
        return;
    text_layout_add(layout, "least in ");
    jm_summary_add_rank(layout, source, spread.least);
    text_layout_add(layout, ", most in ");
    jm_summary_add_rank(layout, source, spread.most);
    text_layout_end_line(layout, "");
}

static void write_threads(struct text_layout *layout,
                          const struct jm_source *source)
{
    if (!isfinite(source->job->thread_efficiency))
        return;
    text_layout_add(layout, "%s of the OpenMP threads' time was work",
                    JM_FORMAT(JM_KIND_SHARE, source->job->thread_efficiency));
    if (report_count(source->report, REPORT_CALLS) > 0)
        text_layout_add(layout, "; Efficiency is MPI's alone");
    text_layout_end_line(layout, "Threads");
}

void jm_summary_write_work(struct text_layout *layout,
                           const struct jm_source *source,
                           struct efficiency efficiency, size_t list_lines)
{
    write_time(layout, source);
    write_efficiency(layout, efficiency);
    write_threads(layout, source);
    /* An automatic phase is named after its end, and says little of its work.
     */
    if (!jm_summary_write_functions(layout, source, list_lines)
        || !has_automatic_phases(source))
        write_phases(layout, source, list_lines);
    write_calls(layout, source, list_lines);
    write_bandwidth(layout, source, list_lines > 0);
}
