#include "agg/cli/summary.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "agg/analysis/digest.h"
#include "agg/cli/command.h"
#include "agg/view/sheet.h"
#include "agg/view/text.h"

#define TOP_COUNT 4
#define OTHER_NOTES_MAX 3
#define SHORT_NAME_WIDTH 16
#define LONG_NAME_WIDTH 24
#define JOULES_PER_KWH 3.6e6

#define SPELL(kind, number) jm_value_spell(kind, jm_number(number)).text
#define SPELL_FIGURE(kind, number, quality)                                    \
    jm_value_spell(kind, jm_figure(number, quality)).text

static size_t count_of(const struct jm_source *source, enum report_table table)
{
    return report_count(source->report, table);
}

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static void add_ending(struct jm_sheet *sheet, const struct report_job *job)
{
    const char *elapsed_after = "after";

    switch (job->ending.state) {
    case REPORT_STATE_COMPLETED:
        jm_sheet_add(sheet, "completed");
        elapsed_after = "in";
        break;
    case REPORT_STATE_RUNNING:
        jm_sheet_add(sheet, "last seen running");
        break;
    case REPORT_STATE_FAILED:
        jm_sheet_add(sheet, "failed");
        break;
    default:
        jm_sheet_add(sheet, "last seen");
    }
    if (job->ending.signal > 0)
        jm_sheet_add(sheet, " (signal %d)", job->ending.signal);
    else if (job->ending.exit_code > 0)
        jm_sheet_add(sheet, " (exit %d)", job->ending.exit_code);
    if (isfinite(job->elapsed_s))
        jm_sheet_add(sheet, " %s %s", elapsed_after,
                     SPELL(JM_KIND_SECONDS, job->elapsed_s));
}

static void write_headline(struct jm_sheet *sheet,
                           const struct jm_source *source)
{
    const struct report_job *job = source->job;
    int32_t ranks = jm_digest_rank_count(source);
    size_t steps = count_of(source, REPORT_STEPS);

    if (job->job_id >= 0)
        jm_sheet_add(sheet, "job %" PRId64 " ", job->job_id);
    add_ending(sheet, job);
    if (job->node_count > 0)
        jm_sheet_add(sheet, ", %d node%s", job->node_count,
                     plural(job->node_count));
    if (ranks > 0)
        jm_sheet_add(sheet, ", %d %s%s", ranks,
                     count_of(source, REPORT_WORLDS) ? "rank" : "task",
                     plural(ranks));
    if (steps > 1)
        jm_sheet_add_if_room(sheet, ", %zu steps", steps);
    if (*job->name)
        jm_sheet_add_if_room(
            sheet, " (%s)",
            jm_sheet_name(sheet, job->name, SHORT_NAME_WIDTH).text);
    jm_sheet_end_line(sheet, "Joulemark");
}

static void write_identity(struct jm_sheet *sheet, const struct report_job *job)
{
    jm_sheet_add(sheet, "%s", job->command);
    jm_sheet_end_line(sheet, "Command");
    if (isfinite(job->start_time_s)) {
        jm_sheet_add(sheet, "%s", SPELL(JM_KIND_TIME, job->start_time_s));
        if (*job->user)
            jm_sheet_add(sheet, " by %s", job->user);
        if (*job->account)
            jm_sheet_add(sheet, ", account %s", job->account);
        if (*job->partition)
            jm_sheet_add_if_room(sheet, ", partition %s", job->partition);
        jm_sheet_end_line(sheet, "Started");
    }
    jm_sheet_add(sheet, "%s", job->node_list);
    jm_sheet_end_line(sheet, "Nodes");
}

static void add_note(struct jm_sheet *sheet, const struct report_note *note)
{
    jm_sheet_add(sheet, "%s%s%s", note->cause, *note->remedy ? "; " : "",
                 note->remedy);
}

static void write_incomplete(struct jm_sheet *sheet,
                             const struct jm_source *source, bool in_full)
{
    const struct report_note *note =
        jm_digest_note(source, REPORT_TOPIC_REPORT);

    if (source->job->complete)
        return;
    jm_sheet_add(sheet, "incomplete%s", note ? ": " : "");
    if (note && in_full) {
        add_note(sheet, note);
        jm_sheet_end_long_line(sheet, "Report");
        return;
    }
    jm_sheet_add(sheet, "%s", note ? note->cause : "");
    jm_sheet_end_line(sheet, "Report");
}

static void write_missing_energy(struct jm_sheet *sheet,
                                 const struct jm_source *source)
{
    const struct report_note *note = jm_digest_note(source, JM_TOPIC_ENERGY);

    jm_sheet_add(sheet, "missing: ");
    if (note)
        add_note(sheet, note);
    else
        jm_sheet_add(sheet, "no meter was read; ask the administrator whether "
                            "the nodes have one");
    jm_sheet_end_long_line(sheet, "Energy");
}

static void write_energy(struct jm_sheet *sheet, const struct jm_source *source)
{
    const struct report_job *job = source->job;
    struct report_energy energy = job->energy;

    if (!isfinite(energy.joules)) {
        write_missing_energy(sheet, source);
        return;
    }
    jm_sheet_add(sheet, "%s%s", energy.partial ? "at least " : "",
                 SPELL_FIGURE(JM_KIND_JOULES, energy.joules, energy.quality));
    if (energy.joules >= JOULES_PER_KWH / 10)
        jm_sheet_add(sheet, " (%s kWh)",
                     SPELL(JM_KIND_NUMBER, energy.joules / JOULES_PER_KWH));
    if (job->elapsed_s > 0)
        jm_sheet_add(sheet, ", mean %s",
                     SPELL_FIGURE(JM_KIND_WATTS, energy.joules / job->elapsed_s,
                                  energy.quality));
    if (*job->energy_covers)
        jm_sheet_add(sheet, ", covers %s", job->energy_covers);
    if (energy.quality != JM_QUALITY_MEASURED)
        jm_sheet_add_if_room(sheet, " (%s)",
                             report_quality_name(energy.quality));
    jm_sheet_end_line(sheet, "Energy");
}

static void write_sysroot(struct jm_sheet *sheet, const struct report_job *job)
{
    if (!*job->sysroot)
        return;
    jm_sheet_add(sheet, "not this machine's, but from the sysroot %s",
                 job->sysroot);
    jm_sheet_end_line(sheet, "Readings");
}

/* Of all the ranks' time. */
static double share_of_time(const struct report_job *job, double time_s)
{
    return time_s / (job->compute_s + job->mpi_s);
}

static void write_time(struct jm_sheet *sheet, const struct jm_source *source)
{
    const struct report_job *job = source->job;
    double setup_s = 0;

    if (count_of(source, REPORT_CALLS) == 0
        || !isfinite(share_of_time(job, job->mpi_s)))
        return;
    for (size_t i = 0; i < count_of(source, REPORT_CALLS); i++) {
        if (source->calls[i].setup)
            setup_s += source->calls[i].time_s;
    }
    jm_sheet_add(sheet, "%s compute, %s MPI",
                 SPELL(JM_KIND_SHARE, share_of_time(job, job->compute_s)),
                 SPELL(JM_KIND_SHARE, share_of_time(job, job->mpi_s)));
    if (share_of_time(job, setup_s) >= 0.01)
        jm_sheet_add(sheet, " (including %s to start and end MPI)",
                     SPELL(JM_KIND_SHARE, share_of_time(job, setup_s)));
    jm_sheet_end_line(sheet, "Time");
}

static void add_rank(struct jm_sheet *sheet, const struct jm_source *source,
                     const struct report_rank *rank)
{
    struct jm_value step = jm_step_value(rank->step);

    jm_sheet_add(sheet, "%s %d", rank->world_row < 0 ? "task" : "rank",
                 rank->rank);
    if (count_of(source, REPORT_STEPS) > 1)
        jm_sheet_add(sheet, " of step %s",
                     step.text ? step.text
                               : SPELL(JM_KIND_INTEGER, step.number));
    if (count_of(source, REPORT_NODES) > 1)
        jm_sheet_add(sheet, " on %s",
                     jm_sheet_name(sheet, source->nodes[rank->node_row].name,
                                   SHORT_NAME_WIDTH)
                         .text);
}

/* In full, each call has a line; else they share one. */
static void write_calls(struct jm_sheet *sheet, const struct jm_source *source,
                        bool in_full)
{
    size_t rows[TOP_COUNT];
    size_t count = jm_digest_top_calls(source, rows, TOP_COUNT);

    for (size_t i = 0; i < count; i++) {
        const struct report_call *call = &source->calls[rows[i]];
        struct jm_name name = jm_sheet_name(sheet, call->name, LONG_NAME_WIDTH);
        struct jm_spelling share = jm_value_spell(
            JM_KIND_SHARE, jm_figure(share_of_time(source->job, call->time_s),
                                     call->time_quality));

        if (!in_full) {
            if (!jm_sheet_add_if_room(sheet, "%s%s %s", i ? ", " : "",
                                      name.text, share.text))
                break;
            continue;
        }
        jm_sheet_add(sheet, "%5s  %s: %" PRId64 " call%s", share.text,
                     name.text, call->count, plural(call->count));
        if (call->bytes > 0)
            jm_sheet_add(sheet, ", %s sent",
                         SPELL(JM_KIND_BYTES, (double)call->bytes));
        jm_sheet_end_line(sheet, i ? "" : "MPI calls");
    }
    jm_sheet_end_line(sheet, "MPI calls");
}

static void add_phase_details(struct jm_sheet *sheet,
                              const struct report_phase *phase)
{
    jm_sheet_add(sheet, ": %s a rank",
                 SPELL(JM_KIND_SECONDS, phase->time_s / phase->rank_count));
    if (phase->mpi_s > 0)
        jm_sheet_add(sheet, ", %s in MPI",
                     SPELL(JM_KIND_SHARE, phase->mpi_s / phase->time_s));
    if (isfinite(phase->energy_j))
        jm_sheet_add_if_room(sheet, ", %s",
                             SPELL_FIGURE(JM_KIND_JOULES, phase->energy_j,
                                          phase->energy_quality));
}

static void write_phases(struct jm_sheet *sheet, const struct jm_source *source,
                         bool in_full)
{
    size_t rows[TOP_COUNT];
    size_t count = jm_digest_top_phases(source, rows, TOP_COUNT);
    double ranks_time_s = 0;

    for (size_t i = 0; i < count_of(source, REPORT_RANKS); i++) {
        if (isfinite(source->ranks[i].mpi_s))
            ranks_time_s += source->ranks[i].elapsed_s;
    }
    for (size_t i = 0; i < count; i++) {
        const struct report_phase *phase = &source->phases[rows[i]];
        struct jm_name name =
            jm_sheet_name(sheet, phase->path, LONG_NAME_WIDTH);
        struct jm_spelling share = jm_value_spell(
            JM_KIND_SHARE, jm_number(phase->time_s / ranks_time_s));

        if (!in_full) {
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

    if ((int64_t)count_of(source, REPORT_NODES) < source->job->node_count)
        return 0;
    for (size_t i = 0; i < count_of(source, REPORT_NODES); i++) {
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
    jm_sheet_add(sheet, "%s used, ", SPELL(JM_KIND_SECONDS, job->cpu_s));
    if (cpus > 0)
        jm_sheet_add(sheet, "%s of %" PRId64 " CPU%s",
                     SPELL(JM_KIND_SHARE, busy_cpus / (double)cpus), cpus,
                     plural(cpus));
    else
        jm_sheet_add(sheet, "%.1f CPUs busy on average", busy_cpus);
    jm_sheet_end_line(sheet, "CPU");
}

static void write_memory(struct jm_sheet *sheet, const struct jm_source *source)
{
    const struct report_rank *rank = jm_digest_largest_rank(source);

    if (!rank)
        return;
    jm_sheet_add(sheet, "peak %s", SPELL(JM_KIND_BYTES, rank->peak_rss_bytes));
    if (count_of(source, REPORT_RANKS) > 1) {
        jm_sheet_add(sheet, " in ");
        add_rank(sheet, source, rank);
    }
    jm_sheet_end_line(sheet, "Memory");
}

static bool has_own_line(const struct jm_source *source,
                         const struct report_note *note)
{
    return (!isfinite(source->job->energy.joules)
            && note == jm_digest_note(source, JM_TOPIC_ENERGY))
           || (!source->job->complete
               && note == jm_digest_note(source, REPORT_TOPIC_REPORT));
}

static void write_other_notes(struct jm_sheet *sheet,
                              const struct jm_source *source)
{
    size_t count = 0;

    for (size_t i = 0; i < count_of(source, REPORT_NOTES); i++) {
        const struct report_note *note = &source->notes[i];

        if (has_own_line(source, note) || ++count > OTHER_NOTES_MAX)
            continue;
        jm_sheet_add(sheet, "%s: ", note->topic);
        add_note(sheet, note);
        jm_sheet_end_long_line(sheet, count == 1 ? "Notes" : "");
    }
    if (count > OTHER_NOTES_MAX)
        jm_sheet_add(sheet, "and %zu more, under /notes in the report",
                     count - OTHER_NOTES_MAX);
    jm_sheet_end_line(sheet, "");
}

int jm_summary_write(const struct jm_source *source, enum jm_summary_size size,
                     FILE *out)
{
    struct jm_sheet sheet = {.out = out};
    bool in_full = size == JM_SUMMARY_SCREEN;

    write_headline(&sheet, source);
    if (in_full)
        write_identity(&sheet, source->job);
    write_incomplete(&sheet, source, in_full);
    write_energy(&sheet, source);
    write_sysroot(&sheet, source->job);
    write_time(&sheet, source);
    write_calls(&sheet, source, in_full);
    write_phases(&sheet, source, in_full);
    write_cpu(&sheet, source);
    write_memory(&sheet, source);
    if (in_full)
        write_other_notes(&sheet, source);
    return sheet.failed ? -1 : 0;
}

static int write_brief(const char *path, FILE *out, struct jm_error *error)
{
    struct jm_source source;
    int result = 0;

    if (jm_source_load(&source, report_open(path, error), error) < 0)
        return -1;
    if (jm_summary_write(&source, JM_SUMMARY_BRIEF, out) < 0)
        result = jm_fail_output(error);
    jm_source_close(&source);
    return result;
}

int jm_summary_announce(const char *path, bool with_summary, FILE *out,
                        struct jm_error *error)
{
    char absolute[PATH_MAX];
    char *line;
    int result;

    if (!realpath(path, absolute))
        return jm_fail(error, "cannot find %s again: %s", path,
                       strerror(errno));
    if (with_summary && write_brief(absolute, out, error) < 0)
        return -1;
    line = jm_text_harmless(absolute);
    result = line && fprintf(out, "%s\n", line) > 0 ? 0 : jm_fail_output(error);
    free(line);
    return result;
}
