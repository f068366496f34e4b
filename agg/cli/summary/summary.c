#include "agg/cli/summary/summary.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "agg/analysis/charge.h"
#include "agg/analysis/highlights.h"
#include "agg/cli/summary/energy_summary.h"
#include "agg/cli/summary/summary_resources.h"
#include "agg/cli/summary/summary_work.h"
#include "agg/cli/support/command.h"
#include "agg/view/text.h"

#define SHORT_NAME_WIDTH 16
#define HOUR_S 3600
#define BRIEF_LINES 10
#define SCREEN_LINES 24

/* How much a summary says. */
struct detail {
    size_t findings;   /* beyond those that say why the job died */
    size_t actions;    /* how many findings come with theirs */
    size_t text_lines; /* for one message, action or note */
    size_t list_lines;
    size_t notes;
    bool identity;
};

static const struct detail everything = {SIZE_MAX, SIZE_MAX, SIZE_MAX,
                                         4,        SIZE_MAX, true};
/* The first that fits is used. */
static const struct detail screens[] = {
    {3, 3, 4, 4, 3, true}, {3, 1, 4, 3, 1, true}, {3, 1, 3, 3, 0, true},
    {3, 1, 3, 2, 0, true}, {2, 1, 3, 0, 0, true}, {1, 1, 2, 0, 0, false},
};
static const struct detail brief = {1, 1, 2, 0, 0, false};

static size_t count_of(const struct jm_source *source, enum report_table table)
{
    return report_count(source->report, table);
}

static void add_ending(struct text_layout *layout, const struct report_job *job)
{
    static const char *const endings[] = {
        [REPORT_STATE_UNKNOWN] = "last seen",
        [REPORT_STATE_RUNNING] = "last seen running",
        [REPORT_STATE_COMPLETED] = "completed",
        [REPORT_STATE_FAILED] = "failed",
        [REPORT_STATE_CANCELLED] = "cancelled",
        [REPORT_STATE_TIMEOUT] = "hit its time limit",
        [REPORT_STATE_OUT_OF_MEMORY] = "ran out of memory",
        [REPORT_STATE_NODE_FAIL] = "lost a node",
        [REPORT_STATE_REQUEUED] = "requeued",
        [REPORT_STATE_PREEMPTED] = "preempted",
    };
    size_t state = (size_t)job->ending.state;
    const char *elapsed_after =
        state == REPORT_STATE_COMPLETED ? "in" : "after";

    text_layout_add(layout, "%s",
                    state < JM_COUNT(endings)
                        ? endings[state]
                        : report_state_name(job->ending.state));
    if (job->ending.signal > 0)
        text_layout_add(layout, " (signal %d)", job->ending.signal);
    else if (job->ending.exit_code > 0)
        text_layout_add(layout, " (exit %d)", job->ending.exit_code);
    if (isfinite(job->elapsed_s))
        text_layout_add(layout, " %s %s", elapsed_after,
                        JM_FORMAT(JM_KIND_SECONDS, job->elapsed_s));
}

static void write_headline(struct text_layout *layout,
                           const struct jm_source *source)
{
    const struct report_job *job = source->job;
    int32_t ranks = highlight_rank_count(source);
    size_t steps = count_of(source, REPORT_STEPS);
    char title[NAME_MAX + 1];

    highlight_title(source, title);
    if (job->job_id >= 0)
        text_layout_add(layout, "job %" PRId64 " ", job->job_id);
    add_ending(layout, job);
    if (job->node_count > 0)
        text_layout_add(layout, ", %d node%s", job->node_count,
                        JM_PLURAL(job->node_count));
    if (ranks > 0)
        text_layout_add(layout, ", %d %s%s", ranks,
                        count_of(source, REPORT_WORLDS) ? "rank" : "task",
                        JM_PLURAL(ranks));
    if (steps > 1)
        text_layout_add_if_room(layout, ", %zu steps", steps);
    if (*title)
        text_layout_add_if_room(
            layout, " (%s)",
            text_layout_name(layout, title, SHORT_NAME_WIDTH).text);
    text_layout_end_line(layout, "Joulemark");
}

static void write_identity(struct text_layout *layout,
                           const struct report_job *job)
{
    text_layout_add(layout, "%s", job->command);
    text_layout_end_line(layout, "Command");
    if (isfinite(job->start_time_s)) {
        text_layout_add(layout, "%s",
                        JM_FORMAT(JM_KIND_TIME, job->start_time_s));
        if (*job->user)
            text_layout_add(layout, " by %s", job->user);
        if (*job->account)
            text_layout_add(layout, ", account %s", job->account);
        if (*job->partition)
            text_layout_add_if_room(layout, ", partition %s", job->partition);
        if (*job->node_list)
            text_layout_add_if_room(layout, ", on %s", job->node_list);
        text_layout_end_line(layout, "Started");
    }
}

void jm_summary_add_saving(struct text_layout *layout, const char *before,
                           const struct finding *finding)
{
    bool in_hours = finding->core_hours >= 0.1;

    if (!isfinite(finding->core_hours) && !isfinite(finding->joules))
        return;
    text_layout_add(layout, "%s%s", before,
                    finding->is_upper_bound ? "at most " : "");
    if (isfinite(finding->core_hours))
        text_layout_add(
            layout, "~%s core-%s%s",
            JM_FORMAT(JM_KIND_NUMBER,
                      finding->core_hours * (in_hours ? 1 : HOUR_S)),
            in_hours ? "hours" : "seconds",
            isfinite(finding->joules) ? " and " : "");
    if (isfinite(finding->joules))
        text_layout_add(layout, "~%s",
                        JM_FORMAT(JM_KIND_JOULES, finding->joules));
}

static void write_findings(struct text_layout *layout,
                           const struct diagnosis *diagnosis,
                           const struct detail *detail)
{
    size_t count = diagnosis->finding_count, shown = 0;

    /* A second reason why the job died is shown whatever the room. */
    while (shown < count
           && (shown < detail->findings
               || (shown < 2 && diagnosis->findings[shown].fatal))) {
        const struct finding *finding = &diagnosis->findings[shown++];

        text_layout_add(layout, "%s: %s", finding->rule, finding->message);
        /* Why the job died is worth a line more. */
        text_layout_end_paragraph(layout, "Finding",
                                  detail->text_lines
                                      + (finding->fatal && detail == &brief));
        if (shown > detail->actions)
            continue;
        text_layout_add(layout, "%s", finding->action);
        if (detail != &brief)
            jm_summary_add_saving(layout, "; could save ", finding);
        text_layout_end_paragraph(layout, "Action", detail->text_lines);
    }
    if (detail == &brief)
        return;
    if (count == 0)
        text_layout_add(layout, "none%s",
                        diagnosis->is_too_short ? ", but " JM_SUMMARY_TOO_SHORT
                                                : "");
    else if (shown < count)
        text_layout_add(layout, "%zu more: see joulemark findings",
                        count - shown);
    text_layout_end_line(layout, "Findings");
}

static void add_note(struct text_layout *layout, const struct report_note *note)
{
    text_layout_add(layout, "%s%s%s", note->cause, *note->remedy ? "; " : "",
                    note->remedy);
}

static void write_incomplete(struct text_layout *layout,
                             const struct jm_source *source,
                             const struct detail *detail)
{
    const struct report_note *note =
        highlight_note(source, REPORT_TOPIC_REPORT);

    if (source->job->complete)
        return;
    text_layout_add(layout, "incomplete%s", note ? ": " : "");
    if (note && detail != &brief) {
        add_note(layout, note);
        text_layout_end_paragraph(layout, "Report", detail->text_lines);
        return;
    }
    text_layout_add(layout, "%s", note ? note->cause : "");
    text_layout_end_line(layout, "Report");
}

/* Without this line, a user would take the job for one that calls no MPI. */
static void write_unseen_mpi(struct text_layout *layout,
                             const struct jm_source *source)
{
    const struct report_note *note = highlight_note(source, JM_TOPIC_MPI);

    if (!note)
        return;
    add_note(layout, note);
    text_layout_end_paragraph(layout, "Not seen", SIZE_MAX);
}

static void write_missing_energy(struct text_layout *layout,
                                 const struct jm_source *source,
                                 const struct detail *detail)
{
    const struct report_note *note = highlight_note(source, JM_TOPIC_ENERGY);

    text_layout_add(layout, "missing: ");
    if (note)
        add_note(layout, note);
    else
        text_layout_add(layout,
                        "no meter was read; ask the administrator whether "
                        "the nodes have one");
    if (detail == &brief)
        text_layout_end_long_line(layout, "Energy");
    else
        text_layout_end_paragraph(layout, "Energy", SIZE_MAX);
}

static void write_energy(struct text_layout *layout,
                         const struct jm_source *source, bool with_mpi)
{
    const struct report_job *job = source->job;
    struct report_energy energy = job->energy;

    text_layout_add(
        layout, "%s%s", energy.partial ? "at least " : "",
        JM_FORMAT_FIGURE(JM_KIND_JOULES, energy.joules, energy.quality));
    if (energy.joules >= CHARGE_JOULES_PER_KWH / 10)
        text_layout_add(
            layout, " (%s kWh)",
            JM_FORMAT(JM_KIND_NUMBER, energy.joules / CHARGE_JOULES_PER_KWH));
    if (job->elapsed_s > 0)
        text_layout_add(layout, ", mean %s",
                        JM_FORMAT_FIGURE(JM_KIND_WATTS,
                                         energy.joules / job->elapsed_s,
                                         energy.quality));
    if (*job->energy_covers)
        text_layout_add(layout, ", covers %s", job->energy_covers);
    if (energy.quality != JM_QUALITY_MEASURED)
        text_layout_add_if_room(layout, " (%s)",
                                report_quality_name(energy.quality));
    text_layout_end_line(layout, "Energy");
    jm_energy_summarise(layout, job, with_mpi);
}

static void write_sysroot(struct text_layout *layout,
                          const struct report_job *job)
{
    if (!*job->sysroot)
        return;
    text_layout_add(layout, "not this machine's, but from the sysroot %s",
                    job->sysroot);
    text_layout_end_line(layout, "Readings");
}

static bool has_own_line(const struct jm_source *source,
                         const struct report_note *note)
{
    return (!isfinite(source->job->energy.joules)
            && note == highlight_note(source, JM_TOPIC_ENERGY))
           || (!source->job->complete
               && note == highlight_note(source, REPORT_TOPIC_REPORT))
           || note == highlight_note(source, JM_TOPIC_MPI);
}

static void write_other_notes(struct text_layout *layout,
                              const struct jm_source *source,
                              const struct detail *detail)
{
    size_t count = 0;

    for (size_t i = 0; i < count_of(source, REPORT_NOTES); i++) {
        const struct report_note *note = &source->notes[i];

        if (has_own_line(source, note) || ++count > detail->notes)
            continue;
        text_layout_add(layout, "%s: ", note->topic);
        add_note(layout, note);
        text_layout_end_paragraph(layout, "Note", SIZE_MAX);
    }
    if (count > detail->notes)
        text_layout_add(layout,
                        "%zu%s on what is missing or doubtful: see "
                        "joulemark show --all",
                        count - detail->notes, detail->notes ? " more" : "");
    text_layout_end_line(layout, "Notes");
}

/* What matters most comes first, as a limit on lines drops the end. */
static void write_lines(struct text_layout *layout,
                        const struct jm_source *source,
                        const struct diagnosis *diagnosis,
                        const struct detail *detail)
{
    size_t line_max = layout->line_max;

    /* CPU time and memory keep a line, however much comes before them. */
    if (line_max)
        layout->line_max--;
    write_headline(layout, source);
    if (detail->identity)
        write_identity(layout, source->job);
    write_findings(layout, diagnosis, detail);
    write_incomplete(layout, source, detail);
    write_unseen_mpi(layout, source);
    write_sysroot(layout, source->job);
    if (isfinite(source->job->energy.joules))
        write_energy(layout, source,
                     detail != &brief || diagnosis->finding_count == 0);
    else
        write_missing_energy(layout, source, detail);
    jm_summary_write_gpus(layout, source);
    jm_summary_write_work(layout, source, diagnosis->efficiency,
                          detail->list_lines);
    if (line_max && layout->line_count > layout->line_max)
        layout->line_count = layout->line_max;
    layout->line_max = line_max;
    jm_summary_write_use(layout, source);
    if (detail == &brief)
        return;
    jm_summary_write_request(layout, source);
    write_other_notes(layout, source, detail);
}

static const struct detail *fit_screen(const struct jm_source *source,
                                       const struct diagnosis *diagnosis)
{
    const struct detail *detail = screens;

    for (; detail < screens + JM_COUNT(screens) - 1; detail++) {
        struct text_layout trial = {0};

        write_lines(&trial, source, diagnosis, detail);
        if (trial.line_count <= SCREEN_LINES)
            break;
    }
    return detail;
}

int jm_summary_write(const struct jm_source *source,
                     const struct diagnosis *diagnosis,
                     enum jm_summary_size size, FILE *out)
{
    struct text_layout layout = {.out = out};
    const struct detail *detail = &everything;

    if (size == JM_SUMMARY_BRIEF) {
        layout.line_max = BRIEF_LINES;
        detail = &brief;
    } else if (size == JM_SUMMARY_SCREEN) {
        layout.line_max = SCREEN_LINES;
        detail = fit_screen(source, diagnosis);
    }
    write_lines(&layout, source, diagnosis, detail);
    return layout.failed ? -1 : 0;
}

static int write_pointer(struct report *report, FILE *out)
{
    fprintf(out,
            "Joulemark  the job has %zu ranks; for its summary, run joulemark "
            "show on this report:\n",
            report_count(report, REPORT_RANKS));
    report_close(report);
    return 0;
}

static int write_brief(struct report *report, size_t ranks_max, FILE *out,
                       struct jm_error *error)
{
    struct jm_source source;
    struct diagnosis diagnosis;
    int result;

    if (report && report_count(report, REPORT_RANKS) > ranks_max)
        return write_pointer(report, out);
    if (jm_source_load(&source, report, error) < 0)
        return -1;
    /* The collector has already warned of any mistake in the configuration. */
    result = findings_diagnose(&source, &jm_site_config()->config, &diagnosis,
                               error);
    if (result == 0) {
        if (jm_summary_write(&source, &diagnosis, JM_SUMMARY_BRIEF, out) < 0)
            result = jm_fail_output(error);
        findings_release(&diagnosis);
    }
    jm_source_close(&source);
    return result;
}

int jm_summary_announce(const char *path, size_t ranks_max, FILE *out,
                        struct jm_error *error)
{
    char absolute[PATH_MAX];
    char *line;
    int result;

    if (ranks_max > 0
        && write_brief(report_open(path, error), ranks_max, out, error) < 0)
        return -1;
    if (!realpath(path, absolute))
        return jm_fail(error, "cannot find %s again: %s", path,
                       strerror(errno));
    line = jm_text_harmless(absolute);
    result = line && fprintf(out, "%s\n", line) > 0 ? 0 : jm_fail_output(error);
    free(line);
    return result;
}
