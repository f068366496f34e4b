#include "agg/cli/summary/summary.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "agg/analysis/digest.h"
#include "agg/analysis/ledger.h"
#include "agg/cli/common/command.h"
#include "agg/cli/summary/energy_summary.h"
#include "agg/cli/summary/summary_work.h"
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

static void add_ending(struct jm_sheet *sheet, const struct report_job *job)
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

    jm_sheet_add(sheet, "%s",
                 state < JM_COUNT(endings)
                     ? endings[state]
                     : report_state_name(job->ending.state));
    if (job->ending.signal > 0)
        jm_sheet_add(sheet, " (signal %d)", job->ending.signal);
    else if (job->ending.exit_code > 0)
        jm_sheet_add(sheet, " (exit %d)", job->ending.exit_code);
    if (isfinite(job->elapsed_s))
        jm_sheet_add(sheet, " %s %s", elapsed_after,
                     JM_SPELL(JM_KIND_SECONDS, job->elapsed_s));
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
                     JM_PLURAL(job->node_count));
    if (ranks > 0)
        jm_sheet_add(sheet, ", %d %s%s", ranks,
                     count_of(source, REPORT_WORLDS) ? "rank" : "task",
                     JM_PLURAL(ranks));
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
        jm_sheet_add(sheet, "%s", JM_SPELL(JM_KIND_TIME, job->start_time_s));
        if (*job->user)
            jm_sheet_add(sheet, " by %s", job->user);
        if (*job->account)
            jm_sheet_add(sheet, ", account %s", job->account);
        if (*job->partition)
            jm_sheet_add_if_room(sheet, ", partition %s", job->partition);
        if (*job->node_list)
            jm_sheet_add_if_room(sheet, ", on %s", job->node_list);
        jm_sheet_end_line(sheet, "Started");
    }
}

void jm_summary_add_saving(struct jm_sheet *sheet, const char *before,
                           const struct finding *finding)
{
    bool in_hours = finding->core_hours >= 0.1;

    if (!isfinite(finding->core_hours) && !isfinite(finding->joules))
        return;
    jm_sheet_add(sheet, "%s", before);
    if (isfinite(finding->core_hours))
        jm_sheet_add(sheet, "~%s core-%s%s",
                     JM_SPELL(JM_KIND_NUMBER,
                              finding->core_hours * (in_hours ? 1 : HOUR_S)),
                     in_hours ? "hours" : "seconds",
                     isfinite(finding->joules) ? " and " : "");
    if (isfinite(finding->joules))
        jm_sheet_add(sheet, "~%s", JM_SPELL(JM_KIND_JOULES, finding->joules));
}

static void write_findings(struct jm_sheet *sheet,
                           const struct diagnosis *diagnosis,
                           const struct detail *detail)
{
    size_t count = diagnosis->finding_count, shown = 0;

    /* A failed rank and the hang that it caused belong together. */
    while (shown < count
           && (shown < detail->findings
               || (shown < 2 && diagnosis->findings[shown].fatal))) {
        const struct finding *finding = &diagnosis->findings[shown++];

        jm_sheet_add(sheet, "%s: %s", finding->rule, finding->message);
        jm_sheet_end_paragraph(sheet, "Finding", detail->text_lines);
        if (shown > detail->actions)
            continue;
        jm_sheet_add(sheet, "%s", finding->action);
        if (detail != &brief)
            jm_summary_add_saving(sheet, "; could save ", finding);
        jm_sheet_end_paragraph(sheet, "Action", detail->text_lines);
    }
    if (detail == &brief)
        return;
    if (count == 0)
        jm_sheet_add(sheet, "none");
    else if (shown < count)
        jm_sheet_add(sheet, "%zu more: see joulemark findings", count - shown);
    jm_sheet_end_line(sheet, "Findings");
}

static void add_note(struct jm_sheet *sheet, const struct report_note *note)
{
    jm_sheet_add(sheet, "%s%s%s", note->cause, *note->remedy ? "; " : "",
                 note->remedy);
}

static void write_incomplete(struct jm_sheet *sheet,
                             const struct jm_source *source,
                             const struct detail *detail)
{
    const struct report_note *note =
        jm_digest_note(source, REPORT_TOPIC_REPORT);

    if (source->job->complete)
        return;
    jm_sheet_add(sheet, "incomplete%s", note ? ": " : "");
    if (note && detail != &brief) {
        add_note(sheet, note);
        jm_sheet_end_paragraph(sheet, "Report", detail->text_lines);
        return;
    }
    jm_sheet_add(sheet, "%s", note ? note->cause : "");
    jm_sheet_end_line(sheet, "Report");
}

static void write_missing_energy(struct jm_sheet *sheet,
                                 const struct jm_source *source,
                                 const struct detail *detail)
{
    const struct report_note *note = jm_digest_note(source, JM_TOPIC_ENERGY);

    jm_sheet_add(sheet, "missing: ");
    if (note)
        add_note(sheet, note);
    else
        jm_sheet_add(sheet, "no meter was read; ask the administrator whether "
                            "the nodes have one");
    if (detail == &brief)
        jm_sheet_end_long_line(sheet, "Energy");
    else
        jm_sheet_end_paragraph(sheet, "Energy", SIZE_MAX);
}

static void write_energy(struct jm_sheet *sheet, const struct jm_source *source)
{
    const struct report_job *job = source->job;
    struct report_energy energy = job->energy;

    jm_sheet_add(
        sheet, "%s%s", energy.partial ? "at least " : "",
        JM_SPELL_FIGURE(JM_KIND_JOULES, energy.joules, energy.quality));
    if (energy.joules >= LEDGER_JOULES_PER_KWH / 10)
        jm_sheet_add(
            sheet, " (%s kWh)",
            JM_SPELL(JM_KIND_NUMBER, energy.joules / LEDGER_JOULES_PER_KWH));
    if (job->elapsed_s > 0)
        jm_sheet_add(sheet, ", mean %s",
                     JM_SPELL_FIGURE(JM_KIND_WATTS,
                                     energy.joules / job->elapsed_s,
                                     energy.quality));
    if (*job->energy_covers)
        jm_sheet_add(sheet, ", covers %s", job->energy_covers);
    if (energy.quality != JM_QUALITY_MEASURED)
        jm_sheet_add_if_room(sheet, " (%s)",
                             report_quality_name(energy.quality));
    jm_sheet_end_line(sheet, "Energy");
    jm_energy_summarise(sheet, job);
}

static void write_sysroot(struct jm_sheet *sheet, const struct report_job *job)
{
    if (!*job->sysroot)
        return;
    jm_sheet_add(sheet, "not this machine's, but from the sysroot %s",
                 job->sysroot);
    jm_sheet_end_line(sheet, "Readings");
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
                              const struct jm_source *source,
                              const struct detail *detail)
{
    size_t count = 0;

    for (size_t i = 0; i < count_of(source, REPORT_NOTES); i++) {
        const struct report_note *note = &source->notes[i];

        if (has_own_line(source, note) || ++count > detail->notes)
            continue;
        jm_sheet_add(sheet, "%s: ", note->topic);
        add_note(sheet, note);
        jm_sheet_end_paragraph(sheet, "Note", SIZE_MAX);
    }
    if (count > detail->notes)
        jm_sheet_add(sheet,
                     "%zu%s on what is missing or doubtful: see "
                     "joulemark show --all",
                     count - detail->notes, detail->notes ? " more" : "");
    jm_sheet_end_line(sheet, "Notes");
}

/* What matters most comes first, as a limit on lines drops the end. */
static void write_lines(struct jm_sheet *sheet, const struct jm_source *source,
                        const struct diagnosis *diagnosis,
                        const struct detail *detail)
{
    write_headline(sheet, source);
    if (detail->identity)
        write_identity(sheet, source->job);
    write_findings(sheet, diagnosis, detail);
    write_incomplete(sheet, source, detail);
    write_sysroot(sheet, source->job);
    if (isfinite(source->job->energy.joules))
        write_energy(sheet, source);
    else
        write_missing_energy(sheet, source, detail);
    jm_summary_write_work(sheet, source, diagnosis->efficiency,
                          detail->list_lines);
    if (detail != &brief)
        write_other_notes(sheet, source, detail);
}

static const struct detail *fit_screen(const struct jm_source *source,
                                       const struct diagnosis *diagnosis)
{
    const struct detail *detail = screens;

    for (; detail < screens + JM_COUNT(screens) - 1; detail++) {
        struct jm_sheet trial = {0};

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
    struct jm_sheet sheet = {.out = out};
    const struct detail *detail = &everything;

    if (size == JM_SUMMARY_BRIEF) {
        sheet.line_max = BRIEF_LINES;
        detail = &brief;
    } else if (size == JM_SUMMARY_SCREEN) {
        sheet.line_max = SCREEN_LINES;
        detail = fit_screen(source, diagnosis);
    }
    write_lines(&sheet, source, diagnosis, detail);
    return sheet.failed ? -1 : 0;
}

static int write_brief(struct report *report, FILE *out, struct jm_error *error)
{
    struct jm_source source;
    struct diagnosis diagnosis;
    int result;

    if (jm_source_load(&source, report, error) < 0)
        return -1;
    /* The collector has already spoken of any mistake in the file. */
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

int jm_summary_announce(const char *path, bool with_summary, FILE *out,
                        struct jm_error *error)
{
    char absolute[PATH_MAX];
    char *line;
    int result;

    if (with_summary && write_brief(report_open(path, error), out, error) < 0)
        return -1;
    if (!realpath(path, absolute))
        return jm_fail(error, "cannot find %s again: %s", path,
                       strerror(errno));
    line = jm_text_harmless(absolute);
    result = line && fprintf(out, "%s\n", line) > 0 ? 0 : jm_fail_output(error);
    free(line);
    return result;
}
