/* The overview as text and as JSON. */
#include "agg/site/query/overview.h"
#include "agg/site/query/reconcile.h"
#include "agg/view/text_layout.h"
#include "agg/view/view.h"

#define ROWS_MAX 10
#define FINDINGS_MAX 3
#define FINDING_LINES_MAX 3
#define NAME_WIDTH 10

struct section {
    const char *title;
    const char *format;
    const char *when_empty;
    const char *finding_label; /* the column that names a row's finding */
    const char *rule;          /* by which rows are listed */
};

static const struct section sections[OVERVIEW_PART_COUNT] = {
    [OVERVIEW_PERIODS] = {"Over time",
                          "period,measured_kwh,estimated_kwh,node_hours,"
                          "missing_node_hours"},
    [OVERVIEW_ACCOUNTS] = {"By account",
                           "account,jobs,node_hours,measured_kwh,estimated_kwh,"
                           "missing_jobs,cost"},
    [OVERVIEW_LOSSES] = {"Lost to jobs that did not finish",
                         "outcome,jobs,node_hours,energy_kwh,missing_jobs,cost",
                         "no job failed, timed out or hung"},
    [OVERVIEW_JOBS] =
        {"The most wasteful jobs",
         "job,user,application,energy_kwh,wasted_kwh,wasted_core_hours,"
         "rule",
         "no job has a finding", "job"},
    [OVERVIEW_APPLICATIONS] =
        {"The most wasteful applications",
         "application,jobs,energy_kwh,wasted_kwh,"
         "rule,rule_jobs",
         "none", "application",
         "RULE is the finding that most often comes first in its jobs."},
    [OVERVIEW_USERS] =
        {"The users who could save most",
         "user,jobs,energy_kwh,wasted_kwh,wasted_core_hours,efficiency",
         "none"},
    [OVERVIEW_OVERSIZED] = {"Who asks for much more than they use", "all",
                            "nobody"},
    [OVERVIEW_SLOW_NODES] =
        {"Nodes that keep straggling", "all",
         "none, among the nodes of profiled MPI jobs", NULL,
         "A node is listed if the findings of two jobs blame it, or if it "
         "computed a tenth\nlonger than its peers in two jobs and in a third "
         "of its jobs."},
    [OVERVIEW_HIGH_POWER_NODES] =
        {"Nodes that draw more power than their peers",
         "node,cluster,jobs,extra_power,extra_kwh",
         "none, among metered nodes that jobs had whole", NULL,
         "A node is listed if it drew 5% more on average, over at least two "
         "jobs."},
    [OVERVIEW_RECONCILIATION] =
        {"The nodes' energy, to hold against the power bill", RECONCILE_FORMAT},
};

static struct jm_formatted spell(const struct result_set *total,
                                 enum jm_kind kind, const char *column)
{
    return jm_value_format(kind, result_set_cell(total, 0, column));
}

static double number(const struct result_set *total, const char *column)
{
    return result_set_cell(total, 0, column).number;
}

static void write_coverage(struct text_layout *layout,
                           const struct result_set *total)
{
    double node_hours = number(total, "node_hours");

    text_layout_add(
        layout, "%s of %s node-hours; %s estimated, %s without energy",
        JM_FORMAT(JM_KIND_SHARE,
                  number(total, "measured_node_hours") / node_hours),
        JM_FORMAT(JM_KIND_NUMBER, node_hours),
        JM_FORMAT(JM_KIND_SHARE,
                  number(total, "estimated_node_hours") / node_hours),
        JM_FORMAT(JM_KIND_SHARE,
                  number(total, "missing_node_hours") / node_hours));
    text_layout_end_line(layout, "Measured");
    if (number(total, "partial_jobs") > 0)
        text_layout_add(layout,
                        "%.0f of the jobs lack some nodes, meters or time",
                        number(total, "partial_jobs"));
    text_layout_end_line(layout, "");
    if (number(total, "simulated_jobs") > 0)
        text_layout_add(layout,
                        "%.0f of the jobs read a sysroot, not real meters",
                        number(total, "simulated_jobs"));
    text_layout_end_line(layout, "");
}

static void write_head(struct text_layout *layout,
                       const struct overview *overview)
{
    const struct result_set *total = &overview->parts[OVERVIEW_TOTAL];
    const char *currency = result_set_cell(total, 0, "currency").text;

    text_layout_add(layout, "%.0f%s from %s to %s", number(total, "jobs"),
                    overview->is_own_only ? " of yours" : "",
                    spell(total, JM_KIND_TIME, "start_time_s").text,
                    spell(total, JM_KIND_TIME, "end_time_s").text);
    text_layout_end_line(layout, "Jobs");
    if (isnan(number(total, "energy_j")))
        text_layout_add(layout,
                        "not measured: run 'joulemark doctor' on a node");
    else
        text_layout_add(layout, "%s kWh: %s measured, %s estimated",
                        spell(total, JM_KIND_NUMBER, "energy_kwh").text,
                        spell(total, JM_KIND_NUMBER, "measured_kwh").text,
                        spell(total, JM_KIND_NUMBER, "estimated_kwh").text);
    text_layout_end_line(layout, "Energy");
    if (isfinite(number(total, "cost")))
        text_layout_add(layout, "%s %s",
                        spell(total, JM_KIND_NUMBER, "cost").text,
                        currency ? currency : "");
    if (isfinite(number(total, "cost")) && number(total, "unpriced_jobs") > 0)
        text_layout_add(layout, ", without %.0f jobs that have no price",
                        number(total, "unpriced_jobs"));
    text_layout_end_line(layout, "Cost");
    if (isfinite(number(total, "co2_kg")))
        text_layout_add(layout, "%s kg",
                        spell(total, JM_KIND_NUMBER, "co2_kg").text);
    text_layout_end_line(layout, "CO2");
    write_coverage(layout, total);
}

static void write_findings(struct text_layout *layout,
                           const struct result_set *rows,
                           const char *label_column)
{
    for (size_t row = 0; row < rows->table.row_count && row < FINDINGS_MAX;
         row++) {
        const char *label = result_set_cell(rows, row, label_column).text;
        const char *message = result_set_cell(rows, row, "message").text;
        const char *action = result_set_cell(rows, row, "action").text;

        if (message && action)
            text_layout_add(layout, "%s: %s", message, action);
        text_layout_end_paragraph(
            layout,
            text_layout_name(layout, label ? label : "-", NAME_WIDTH).text,
            FINDING_LINES_MAX);
    }
}

int overview_write_text(const struct overview *overview, FILE *out)
{
    struct text_layout layout = {.out = out};
    struct jm_error error;

    if (number(&overview->parts[OVERVIEW_TOTAL], "jobs") == 0)
        return fputs("No job in the archive ran in this window.\n", out);
    write_head(&layout, overview);
    for (int part = OVERVIEW_PERIODS; part < OVERVIEW_PART_COUNT; part++) {
        const struct section *section = &sections[part];
        const struct result_set *rows = &overview->parts[part];
        struct jm_view view = {.table = &rows->table,
                               .limit =
                                   part == OVERVIEW_PERIODS ? 0 : ROWS_MAX};

        if (rows->table.column_count == 0)
            continue;
        fprintf(out, "\n%s", section->title);
        if (rows->table.row_count == 0 && section->when_empty)
            fprintf(out, ": %s", section->when_empty);
        else if (jm_view_row_count(&view) < rows->table.row_count)
            fprintf(out, " (the first %d)", ROWS_MAX);
        putc('\n', out);
        if (jm_view_choose_columns(&view, section->format, &error) < 0
            || jm_view_write_text(&view, out) < 0)
            return -1;
        /* The rule of a table with findings only explains a column. */
        if (section->rule
            && (rows->table.row_count > 0 || !section->finding_label))
            fprintf(out, "%s\n", section->rule);
        if (section->finding_label)
            write_findings(&layout, rows, section->finding_label);
    }
    return layout.failed ? -1 : 0;
}

int overview_write_json(const struct overview *overview, FILE *out)
{
    struct jm_error error;

    for (int part = 0; part < OVERVIEW_PART_COUNT; part++) {
        struct jm_view view = {.table = &overview->parts[part].table};

        if (view.table->column_count == 0)
            continue;
        fprintf(out, "%c\"%s\": ", part ? ',' : '{', overview_names[part]);
        if (jm_view_choose_columns(&view, "all", &error) < 0
            || (part == OVERVIEW_TOTAL ? jm_view_write_json_object(&view, out)
                                       : jm_view_write_json(&view, out))
                   < 0)
            return -1;
    }
    return fputs("}\n", out);
}
