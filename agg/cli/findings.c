#include "agg/findings/findings.h"

#include "agg/cli/summary/summary.h"
#include "agg/cli/support/table_command.h"
#include "agg/site/index/history.h"

static const struct jm_column columns[] = {
    {"rule", JM_KIND_TEXT},        {"step", JM_KIND_INTEGER},
    {"rank", JM_KIND_INTEGER},     {"node", JM_KIND_TEXT},
    {"phase", JM_KIND_TEXT},       {"core_hours", JM_KIND_NUMBER},
    {"saving_j", JM_KIND_JOULES},  {"message", JM_KIND_TEXT},
    {"evidence", JM_KIND_TEXT},    {"action", JM_KIND_TEXT},
    {"upper_bound", JM_KIND_FLAG},
};

static void get_row(const void *context, size_t row, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct finding *finding = (const struct finding *)rows->rows + row;

    *values++ = jm_string(finding->rule);
    *values++ = jm_step_value(finding->step);
    *values++ = jm_natural(finding->rank);
    *values++ = jm_node_value(&rows->source, finding->node_row);
    *values++ = jm_phase_value(&rows->source, finding->phase_row);
    *values++ = jm_estimate(finding->core_hours, true);
    *values++ = jm_estimate(finding->joules, true);
    *values++ = jm_string(finding->message);
    *values++ = jm_string(finding->evidence);
    *values++ = jm_string(finding->action);
    *values = jm_number(finding->is_upper_bound);
}

static struct jm_table_spec spec;

static void *diagnose(const struct jm_source *source, size_t *count,
                      struct jm_error *error)
{
    struct jm_source with_history = *source;
    struct diagnosis diagnosis;

    history_attach(&with_history);
    if (findings_diagnose(&with_history, jm_command_config(), &diagnosis, error)
        < 0)
        return NULL;
    if (diagnosis.is_too_short)
        spec.when_empty = "no findings, but " JM_SUMMARY_TOO_SHORT;
    *count = diagnosis.finding_count;
    return diagnosis.findings;
}

static int write_prose(const struct jm_view *view, FILE *out)
{
    const struct jm_rows *rows = view->table->source;
    struct text_layout layout = {.out = out};

    for (size_t i = 0; i < jm_view_row_count(view); i++) {
        const struct finding *finding =
            (const struct finding *)rows->rows + jm_view_row_at(view, i);

        fputs(i ? "\n" : "", out);
        text_layout_add(&layout, "%s: %s", finding->rule, finding->message);
        text_layout_end_paragraph(&layout, "Finding", SIZE_MAX);
        text_layout_add(&layout, "%s", finding->evidence);
        text_layout_end_paragraph(&layout, "Evidence", SIZE_MAX);
        text_layout_add(&layout, "%s", finding->action);
        text_layout_end_paragraph(&layout, "Action", SIZE_MAX);
        jm_summary_add_saving(&layout, "", finding);
        text_layout_end_line(&layout, "Saving");
    }
    return layout.failed ? -1 : 0;
}

static struct jm_table_spec spec = {
    .table = {.columns = columns,
              .column_count = JM_COUNT(columns),
              .brief_format = "rule,rank,node,phase,message",
              .get_row = get_row},
    .when_empty = "no findings: no rule saw anything wrong with this job",
    .derive = diagnose,
    .write_prose = write_prose,
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description =
            "Say what went wrong, with the evidence and what to change. Why "
            "the job died\n"
            "comes first, and then what would save most.\n",
        .example = "  joulemark findings 1234 --top=1\n",
        .specs = {&spec},
    };

    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_findings = {
    .name = "findings",
    .purpose = "what went wrong, and what to change",
    .run = run,
};
