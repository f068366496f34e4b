#include "agg/cli/summary/summary_work.h"

#include <inttypes.h>

#include "agg/analysis/digest.h"

#define TOP_COUNT 4
#define SHORT_NAME_WIDTH 16
#define LONG_NAME_WIDTH 24

/* Of all the ranks' time. */
static double share_of_time(const struct report_job *job, double time_s)
{
    return time_s / (job->compute_s + job->mpi_s);
}

static void write_time(struct jm_sheet *sheet, const struct jm_source *source)
{
    const struct report_job *job = source->job;
    double setup_s = 0;

    if (report_count(source->report, REPORT_CALLS) == 0
        || !isfinite(share_of_time(job, job->mpi_s)))
        return;
    for (size_t i = 0; i < report_count(source->report, REPORT_CALLS); i++) {
        if (source->calls[i].setup)
            setup_s += source->calls[i].time_s;
    }
    jm_sheet_add(sheet, "%s compute, %s MPI",
                 JM_SPELL(JM_KIND_SHARE, share_of_time(job, job->compute_s)),
                 JM_SPELL(JM_KIND_SHARE, share_of_time(job, job->mpi_s)));
    if (share_of_time(job, setup_s) >= 0.01)
        jm_sheet_add(sheet, " (including %s to start and end MPI)",
                     JM_SPELL(JM_KIND_SHARE, share_of_time(job, setup_s)));
    jm_sheet_end_line(sheet, "Time");
}

static void add_rank(struct jm_sheet *sheet, const struct jm_source *source,
                     const struct report_rank *rank)
{
    struct jm_value step = jm_step_value(rank->step);

    jm_sheet_add(sheet, "%s %d", rank->world_row < 0 ? "task" : "rank",
                 rank->rank);
    if (report_count(source->report, REPORT_STEPS) > 1)
        jm_sheet_add(sheet, " of step %s",
                     step.text ? step.text
                               : JM_SPELL(JM_KIND_INTEGER, step.number));
    if (report_count(source->report, REPORT_NODES) > 1)
        jm_sheet_add(sheet, " on %s",
                     jm_sheet_name(sheet, source->nodes[rank->node_row].name,
                                   SHORT_NAME_WIDTH)
                         .text);
}

static size_t top_count(size_t list_lines)
{
    return list_lines > 0 && list_lines < TOP_COUNT ? list_lines : TOP_COUNT;
}

static void write_calls(struct jm_sheet *sheet, const struct jm_source *source,
                        size_t list_lines)
{
    size_t rows[TOP_COUNT];
    size_t count = jm_digest_top_calls(source, rows, top_count(list_lines));

    for (size_t i = 0; i < count; i++) {
        const struct report_call *call = &source->calls[rows[i]];
        struct jm_name name = jm_sheet_name(sheet, call->name, LONG_NAME_WIDTH);
        struct jm_spelling share = jm_value_spell(
            JM_KIND_SHARE, jm_figure(share_of_time(source->job, call->time_s),
                                     call->time_quality));

        if (list_lines == 0) {
            if (!jm_sheet_add_if_room(sheet, "%s%s %s", i ? ", " : "",
                                      name.text, share.text))
                break;
            continue;
        }
        jm_sheet_add(sheet, "%5s  %s: %" PRId64 " call%s", share.text,
                     name.text, call->count, JM_PLURAL(call->count));
        if (call->bytes > 0)
            jm_sheet_add(sheet, ", %s sent",
                         JM_SPELL(JM_KIND_BYTES, (double)call->bytes));
        jm_sheet_end_line(sheet, i ? "" : "MPI calls");
    }
    jm_sheet_end_line(sheet, "MPI calls");
}

static void add_phase_details(struct jm_sheet *sheet,
                              const struct report_phase *phase)
{
    jm_sheet_add(sheet, ": %s a rank",
                 JM_SPELL(JM_KIND_SECONDS, phase->time_s / phase->rank_count));
    if (phase->mpi_s > 0)
        jm_sheet_add(sheet, ", %s in MPI",
                     JM_SPELL(JM_KIND_SHARE, phase->mpi_s / phase->time_s));
    if (isfinite(phase->energy_j))
        jm_sheet_add_if_room(sheet, ", %s",
                             JM_SPELL_FIGURE(JM_KIND_JOULES, phase->energy_j,
                                             phase->energy_quality));
}

static void write_phases(struct jm_sheet *sheet, const struct jm_source *source,
                         size_t list_lines)
{
    size_t rows[TOP_COUNT];
    size_t count = jm_digest_top_phases(source, rows, top_count(list_lines));
    double ranks_time_s = 0;

    for (size_t i = 0; i < report_count(source->report, REPORT_RANKS); i++) {
        if (isfinite(source->ranks[i].mpi_s))
            ranks_time_s += source->ranks[i].elapsed_s;
    }
    for (size_t i = 0; i < count; i++) {
        const struct report_phase *phase = &source->phases[rows[i]];
        struct jm_name name =
            jm_sheet_name(sheet, phase->path, LONG_NAME_WIDTH);
        struct jm_spelling share = jm_value_spell(
            JM_KIND_SHARE, jm_number(phase->time_s / ranks_time_s));

        if (list_lines == 0) {
            if (!jm_sheet_add_if_room(sheet, "%s%s %s", i ? ", " : "",
                                      name.text, share.text))
                break;
            continue;
        }
        jm_sheet_add(sheet, "%5s  %s", share.text, name.text);
        add_phase_details(sheet, phase);
        jm_sheet_end_line(sheet, i ? "" : "Phases");
    }
    jm_sheet_end_line(sheet, "Phases");
}

/* 0 unless every node of the job has told. */
static int64_t count_allocated_cpus(const struct jm_source *source)
{
    int64_t cpus = 0;

    if ((int64_t)report_count(source->report, REPORT_NODES)
        < source->job->node_count)
        return 0;
    for (size_t i = 0; i < report_count(source->report, REPORT_NODES); i++) {
        if (source->nodes[i].allocated_cpus <= 0)
            return 0;
        cpus += source->nodes[i].allocated_cpus;
    }
    return cpus;
}

static void write_cpu(struct jm_sheet *sheet, const struct jm_source *source)
{
    const struct report_job *job = source->job;
    double busy_cpus = job->cpu_s / job->elapsed_s;
    int64_t cpus = count_allocated_cpus(source);

    if (!isfinite(busy_cpus))
        return;
    jm_sheet_add(sheet, "%s used, ", JM_SPELL(JM_KIND_SECONDS, job->cpu_s));
    if (cpus > 0)
        jm_sheet_add(sheet, "%s of %" PRId64 " CPU%s",
                     JM_SPELL(JM_KIND_SHARE, busy_cpus / (double)cpus), cpus,
                     JM_PLURAL(cpus));
    else
        jm_sheet_add(sheet, "%.1f CPUs busy on average", busy_cpus);
    jm_sheet_end_line(sheet, "CPU");
}

static void write_memory(struct jm_sheet *sheet, const struct jm_source *source)
{
    const struct report_rank *rank = jm_digest_largest_rank(source);

    if (!rank)
        return;
    jm_sheet_add(sheet, "peak %s",
                 JM_SPELL(JM_KIND_BYTES, rank->peak_rss_bytes));
    if (report_count(source->report, REPORT_RANKS) > 1) {
        jm_sheet_add(sheet, " in ");
        add_rank(sheet, source, rank);
    }
    jm_sheet_end_line(sheet, "Memory");
}

static void write_efficiency(struct jm_sheet *sheet, struct efficiency pop)
{
    if (!isfinite(pop.parallel + pop.load_balance))
        return;
    jm_sheet_add(sheet, "%s parallel = %s load balance x %s communication",
                 JM_SPELL(JM_KIND_SHARE, pop.parallel),
                 JM_SPELL(JM_KIND_SHARE, pop.load_balance),
                 JM_SPELL(JM_KIND_SHARE, pop.communication));
    jm_sheet_end_line(sheet, "Efficiency");
}

static struct jm_spelling spell_bandwidth(const struct report_rank *rank)
{
    return jm_value_spell(
        JM_KIND_BYTES_PER_S,
        jm_figure(rank->mem_bw_bytes_per_s, rank->mem_bw_quality));
}

static void write_bandwidth(struct jm_sheet *sheet,
                            const struct jm_source *source, bool with_outliers)
{
    struct jm_spread spread = jm_digest_bandwidth(source);

    if (!spread.median)
        return;
    jm_sheet_add(sheet, "%s to memory", spell_bandwidth(spread.median).text);
    if (spread.least != spread.most)
        jm_sheet_add(sheet, " a rank (median), from %s to %s",
                     spell_bandwidth(spread.least).text,
                     spell_bandwidth(spread.most).text);
    jm_sheet_end_line(sheet, "Bandwidth");
    if (spread.least == spread.most || !with_outliers)
        return;
    jm_sheet_add(sheet, "least in ");
    add_rank(sheet, source, spread.least);
    jm_sheet_add(sheet, ", most in ");
    add_rank(sheet, source, spread.most);
    jm_sheet_end_line(sheet, "");
}

void jm_summary_write_work(struct jm_sheet *sheet,
                           const struct jm_source *source,
                           struct efficiency efficiency, size_t list_lines)
{
    write_time(sheet, source);
    write_efficiency(sheet, efficiency);
    write_phases(sheet, source, list_lines);
    write_calls(sheet, source, list_lines);
    write_bandwidth(sheet, source, list_lines > 0);
    write_cpu(sheet, source);
    write_memory(sheet, source);
}
