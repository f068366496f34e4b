#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "agg/analysis/comparison.h"
#include "agg/analysis/highlights.h"
#include "agg/cli/summary/differences.h"
#include "agg/cli/support/opening.h"
#include "agg/cli/support/table_command.h"
#include "agg/findings/findings.h"
#include "agg/site/index/history.h"
#include "agg/view/text_layout.h"
#include "agg/view/view.h"

#define EXIT_CANNOT_CHECK 3
#define BRIEF_FORMAT "phase%-21,a_time,b_time,time,energy,efficiency,bandwidth"

enum {
    OPTION_CSV = JM_OPTION_LONG_ONLY,
    OPTION_JSON,
    OPTION_SORT,
    OPTION_FAIL_ABOVE,
};

static const char *const metric_names[METRIC_COUNT] = {
    "time", "energy", "efficiency", "bandwidth"};
static const char *const metric_labels[METRIC_COUNT] = {
    "Time", "Energy", "Efficiency", "Bandwidth"};

/* After the phase, three for each enum metric. */
static const struct jm_column columns[] = {
    {"phase", JM_KIND_TEXT},
    {"a_time_s", JM_KIND_SECONDS},
    {"b_time_s", JM_KIND_SECONDS},
    {"time_change", JM_KIND_CHANGE},
    {"a_energy_j", JM_KIND_JOULES},
    {"b_energy_j", JM_KIND_JOULES},
    {"energy_change", JM_KIND_CHANGE},
    {"a_efficiency", JM_KIND_SHARE},
    {"b_efficiency", JM_KIND_SHARE},
    {"efficiency_change", JM_KIND_CHANGE},
    {"a_bandwidth_bytes_per_s", JM_KIND_BYTES_PER_S},
    {"b_bandwidth_bytes_per_s", JM_KIND_BYTES_PER_S},
    {"bandwidth_change", JM_KIND_CHANGE},
};

struct request {
    int form; /* an option, or 0 for text */
    const char *format;
    bool limited[METRIC_COUNT];
    double limits[METRIC_COUNT];
    const char *names[2];
    struct history history; /* if A is the usual run */
    char usual_name[32];
    bool folds; /* the phases that took under 1% */
    struct jm_table table;
    struct jm_view view;
};

static void get_row(const void *context, size_t index, struct jm_value *values)
{
    const struct comparison *row = (const struct comparison *)context + index;

    *values++ = jm_string(row->phase);
    for (enum metric i = 0; i < METRIC_COUNT; i++) {
        *values++ = jm_estimate(row->figures[0][i], row->estimated[0][i]);
        *values++ = jm_estimate(row->figures[1][i], row->estimated[1][i]);
        *values++ = jm_estimate(comparison_change(row, i),
                                row->estimated[0][i] || row->estimated[1][i]);
    }
}

static int print_help(void)
{
    puts(
        "Usage: joulemark diff [OPTION]... [A] B\n"
        "Compare two jobs, each a report or a job id, and say what grew and "
        "what\n"
        "differed. Without A, take the usual one of your earlier runs from the "
        "archive.\n"
        "\n"
        "Options:\n"
        "      --fail-above=METRIC=PERCENT,...\n"
        "                     exit with 1 if B is that much worse than A; "
        "METRIC is\n"
        "                     time, energy, efficiency or bandwidth\n"
        "  -o, --format=LIST  show these columns, or 'all'\n"
        "      --sort=LIST    sort by these columns; -NAME for descending\n"
        "      --csv, --json  write all columns, in base units; the row "
        "without a\n"
        "                     phase is the whole job\n"
        "  -h, --help         show this help\n"
        "\n"
        "Example:\n"
        "  joulemark diff 1230 1234 --fail-above energy=5%");
    return EXIT_SUCCESS;
}

/* Cuts `list` up. */
static int parse_limits(char *list, struct request *request,
                        struct jm_error *error)
{
    for (char *item; (item = strsep(&list, ","));) {
        const char *name = item + strspn(item, " ");
        size_t length = strcspn(name, " =");
        const char *sign = name + length + strspn(name + length, " ");
        enum metric i = 0;

        while (i < METRIC_COUNT
               && (strlen(metric_names[i]) != length
                   || strncasecmp(name, metric_names[i], length) != 0))
            i++;
        if (i == METRIC_COUNT || *sign != '=')
            return jm_fail(error,
                           "--fail-above '%s' is not such as energy=5%%; the "
                           "metrics are time, energy, efficiency and bandwidth",
                           item);
        if (jm_parse_percent(sign + 1, &request->limits[i], error) < 0)
            return -1;
        request->limited[i] = true;
    }
    return 0;
}

static void write_history(struct text_layout *layout,
                          const struct history *history)
{
    if (history->most.count == 1)
        text_layout_add(layout, "the only comparable earlier run");
    else if (history->most.count > 1)
        text_layout_add(layout, "the median of %zu earlier runs, of %s to %s",
                        history->most.count,
                        JM_FORMAT(JM_KIND_SECONDS, history->least_elapsed_s),
                        JM_FORMAT(JM_KIND_SECONDS, history->most.elapsed_s));
    text_layout_end_line(layout, "");
}

static void write_totals(struct text_layout *layout,
                         const struct request *request,
                         const struct jm_source runs[2])
{
    struct jm_value values[JM_COUNT(columns)];

    for (size_t side = 0; side < 2; side++) {
        const struct report_job *job = runs[side].job;

        text_layout_add(layout, "%s: %s on %d node%s",
                        text_layout_name(layout, basename(request->names[side]),
                                         TEXT_LAYOUT_NAME_WIDTH_MAX)
                            .text,
                        report_state_name(job->ending.state), job->node_count,
                        JM_PLURAL(job->node_count));
        text_layout_end_line(layout, side ? "B" : "A");
        if (side == 0)
            write_history(layout, &request->history);
    }
    get_row(request->table.source, 0, values);
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        const struct jm_value *three = &values[1 + 3 * i];
        enum jm_kind kind = columns[1 + 3 * i].kind;

        if (jm_value_is_missing(three[0]) && jm_value_is_missing(three[1]))
            text_layout_add(layout, "missing in both");
        else
            text_layout_add(layout, "%10s -> %-10s %7s",
                            jm_value_format(kind, three[0]).text,
                            jm_value_format(kind, three[1]).text,
                            jm_value_format(JM_KIND_CHANGE, three[2]).text);
        text_layout_end_line(layout, metric_labels[i]);
    }
}

/* The first row is the job's. */
static bool is_shown_phase(const void *context, const struct jm_value *values)
{
    const struct request *request = context;
    const struct comparison *job = request->table.source;
    bool is_minor = request->folds;

    for (size_t side = 0; side < 2; side++)
        is_minor &= !(values[1 + side].number
                      >= JM_MINOR_SHARE * job->figures[side][METRIC_TIME]);
    return values[0].text && !is_minor;
}

static int write_text(const struct request *request,
                      const struct jm_source runs[2], struct jm_error *error)
{
    const struct jm_view *view = &request->view;
    struct text_layout layout = {.out = stdout};

    write_totals(&layout, request, runs);
    if (jm_differences_write(&layout, runs, error) < 0)
        return -1;
    fputs(jm_view_row_count(view) ? "\n" : "", stdout);
    if (layout.failed || jm_view_write_text(view, stdout) < 0)
        return jm_fail_output(error);
    jm_print_folded(request->table.row_count - 1 - jm_view_row_count(view),
                    "b_time");
    return 0;
}

static int write_rows(struct request *request, const struct jm_source runs[2],
                      struct jm_error *error)
{
    struct jm_view *view = &request->view;
    int result;

    request->folds = !request->form && view->key_count == 0;
    if (request->folds
        && jm_view_choose_keys(view, "-b_time,-a_time", error) < 0)
        return -1;
    view->keep = request->form ? NULL : is_shown_phase;
    view->keep_context = request;
    if (jm_view_sort(view) < 0)
        return jm_fail(error, "not enough memory to sort the phases");
    if (!request->form)
        return write_text(request, runs, error);
    result = request->form == OPTION_CSV ? jm_view_write_csv(view, stdout)
                                         : jm_view_write_json(view, stdout);
    return result < 0 ? jm_fail_output(error) : 0;
}

/* Returns the exit status. A limit that cannot be checked does not pass. */
static int check_limits(const struct request *request,
                        const struct comparison *job, const char *energy_doubt)
{
    int status = EXIT_SUCCESS;

    if (energy_doubt && !request->limited[METRIC_ENERGY])
        jm_command_say("%s", energy_doubt);
    for (enum metric i = 0; i < METRIC_COUNT; i++) {
        double loss = comparison_loss(job, i);
        const char *mismatch = i == METRIC_ENERGY ? energy_doubt : NULL;

        if (!request->limited[i])
            continue;
        if (isnan(loss) || mismatch) {
            jm_command_say("cannot check %s: %s; 'joulemark show' says more",
                           metric_names[i],
                           mismatch ? mismatch : "a job lacks it");
            status = status ? status : EXIT_CANNOT_CHECK;
        } else if (loss > request->limits[i]) {
            jm_command_say("%s is %.3g%% worse, above the limit of %g%%",
                           metric_names[i], 100 * loss,
                           100 * request->limits[i]);
            status = EXIT_FAILURE;
        }
    }
    return status;
}

/* Returns the exit status, or -1. */
static int compare(struct request *request, const struct jm_source runs[2],
                   struct jm_error *error)
{
    struct jm_config config;
    struct comparison *rows;
    double efficiencies[2];
    int status;

    jm_config_defaults(&config);
    for (size_t side = 0; side < 2; side++) {
        struct diagnosis diagnosis;

        if (findings_diagnose(&runs[side], &config, &diagnosis, error) < 0)
            return -1;
        efficiencies[side] = diagnosis.efficiency.parallel;
        findings_release(&diagnosis);
    }
    rows = comparison_make(runs, efficiencies, &request->table.row_count);
    if (!rows)
        return jm_fail(error, "not enough memory to compare the phases");
    request->table.source = rows;
    status = write_rows(request, runs, error);
    if (status == 0)
        status =
            fflush(stdout) != 0
                ? jm_fail_output(error)
                : check_limits(request, rows, comparison_energy_mismatch(runs));
    jm_view_clear(&request->view);
    free(rows);
    return status;
}

/* Takes the report out of `found`. */
static int load(struct jm_source *run, struct sandbox_report *found,
                struct jm_error *error)
{
    struct report *report = found->report;

    found->report = NULL;
    return jm_source_load(run, report, error);
}

/* A is left empty if B has no usual run. */
static int find_usual(struct history *history, struct sandbox_report found[2],
                      struct jm_error *error)
{
    struct jm_source run;
    int result;

    if (*found[1].path) {
        result = history_find_archived(found[1].path, jm_command_warn, history,
                                       error);
    } else {
        if (load(&run, &found[1], error) < 0)
            return -1;
        found[1].report = run.report;
        result = history_find(&run, jm_command_warn, history, error);
    }
    if (result < 0 && errno == ENOTSUP)
        jm_fail(error,
                "this site keeps no archive of earlier runs: name two jobs");
    memcpy(found[0].path, history->usual_path, sizeof(found[0].path));
    return result;
}

static int name_usual(struct request *request, const struct report *usual,
                      const struct jm_source *run, struct jm_error *error)
{
    char application[NAME_MAX + 1];

    highlight_application(run, application);
    if (!usual)
        return jm_fail(
            error,
            "the archive has no report of a run of %s that completed on "
            "as many nodes and CPUs in the %d days before: name two jobs",
            *application ? application : "this program", HISTORY_DAYS);
    snprintf(request->usual_name, sizeof(request->usual_name), "%" PRId64,
             report_job(usual)->job_id);
    request->names[0] = request->usual_name;
    return 0;
}

/* Both are found first, since root gives up its rights to open either. */
static int open_both(struct request *request, struct sandbox_report found[2],
                     struct jm_error *error)
{
    if (jm_operand_find(request->names[1], &found[1], error) < 0
        || (request->names[0]
                ? jm_operand_find(request->names[0], &found[0], error)
                : find_usual(&request->history, found, error))
               < 0)
        return -1;
    return jm_operand_open_found(found, 2, error);
}

static int open_and_compare(struct request *request)
{
    struct sandbox_report found[2] = {0};
    struct jm_source runs[2] = {0};
    struct jm_error error;
    int status = -1;

    if (open_both(request, found, &error) == 0
        && load(&runs[1], &found[1], &error) == 0
        && (request->names[0]
            || name_usual(request, found[0].report, &runs[1], &error) == 0)
        && load(&runs[0], &found[0], &error) == 0)
        status = compare(request, runs, &error);
    for (size_t side = 0; side < 2; side++) {
        jm_source_close(&runs[side]);
        report_close(found[side].report);
    }
    return status < 0 ? jm_command_failed(&error) : status;
}

static int take_option(int code, struct request *request,
                       struct jm_error *error)
{
    if (code == OPTION_FAIL_ABOVE)
        return parse_limits(optarg, request, error);
    if (code == OPTION_SORT)
        return jm_view_choose_keys(&request->view, optarg, error);
    if (code == 'o')
        request->format = optarg;
    else if (request->form && request->form != code)
        return jm_fail(error, "choose either --csv or --json");
    else
        request->form = code;
    return 0;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"csv", no_argument, NULL, OPTION_CSV},
        {"fail-above", required_argument, NULL, OPTION_FAIL_ABOVE},
        {"format", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        {"json", no_argument, NULL, OPTION_JSON},
        {"sort", required_argument, NULL, OPTION_SORT},
        {0},
    };
    struct request request = {.table = {.columns = columns,
                                        .column_count = JM_COUNT(columns),
                                        .get_row = get_row},
                              .view.table = &request.table};
    struct jm_error error;
    int code;

    while ((code = jm_command_option(argc, argv, ":ho:", options)) != -1) {
        if (code == 'h')
            return print_help();
        if (code == '?')
            return JM_EXIT_USAGE;
        if (take_option(code, &request, &error) < 0)
            return jm_command_misused(argv[0], "%s", error.text);
    }
    if (!request.format)
        request.format = request.form ? "all" : BRIEF_FORMAT;
    if (jm_view_choose_columns(&request.view, request.format, &error) < 0)
        return jm_command_misused(argv[0], "%s", error.text);
    if (argc - optind != 1 && argc - optind != 2)
        return jm_command_misused(argv[0],
                                  "one or two reports or job ids are needed");
    request.names[0] = argc - optind == 2 ? argv[optind] : NULL;
    request.names[1] = argv[argc - 1];
    return open_and_compare(&request);
}

const struct jm_command jm_command_diff = {
    .name = "diff",
    .purpose = "what changed from one job to another",
    .run = run,
};
