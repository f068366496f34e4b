#include <stdlib.h>
#include <string.h>

#include "agg/analysis/scaling.h"
#include "agg/cli/support/opening.h"
#include "agg/cli/support/operand.h"
#include "agg/cli/support/saving.h"
#include "agg/cli/support/table_command.h"
#include "agg/cli/support/work_unit.h"
#include "agg/findings/findings.h"
#include "agg/html/page.h"
#include "agg/view/cells.h"
#include "agg/view/text_layout.h"
#include "agg/view/view.h"

#define SIZE_FORMAT "job,nodes,ranks,elapsed,speedup,core_hours,energy"
#define FACTOR_FORMAT                                                          \
    "job,scaling_efficiency,parallel_efficiency,load_balance,communication"
#define WORK_FORMAT "job,time_per_unit,energy_per_unit"

extern const char html_compare_script[];

enum {
    OPTION_CSV = JM_OPTION_LONG_ONLY,
    OPTION_JSON,
    OPTION_HTML,
    OPTION_PER,
    OPTION_SORT,
};

static const struct jm_column columns[] = {
    {"job", JM_KIND_TEXT},
    {"job_id", JM_KIND_INTEGER},
    {"state", JM_KIND_TEXT},
    {"nodes", JM_KIND_INTEGER},
    {"ranks", JM_KIND_INTEGER},
    {"cpus", JM_KIND_INTEGER},
    {"elapsed_s", JM_KIND_SECONDS},
    {"speedup", JM_KIND_NUMBER},
    {"scaling_efficiency", JM_KIND_SHARE},
    {"parallel_efficiency", JM_KIND_SHARE},
    {"load_balance", JM_KIND_SHARE},
    {"communication", JM_KIND_SHARE},
    {"computation_scaling", JM_KIND_SHARE},
    {"core_hours", JM_KIND_NUMBER},
    {"energy_j", JM_KIND_JOULES},
    {"time_per_unit_s", JM_KIND_SECONDS},
    {"energy_per_unit_j", JM_KIND_JOULES},
    {"best", JM_KIND_TEXT},
};

struct request {
    int form; /* an option, or 0 for text */
    const char *format;
    const char *page_path;
    struct jm_work work;
    char **operands;
    struct sandbox_report *found;
    struct scaling_run *runs;
    const char *energy_doubt;
    struct jm_table table;
    struct jm_view view;
};

static void get_row(const void *context, size_t row, struct jm_value *values)
{
    /* By the sum of enum scaling_mark. */
    static const char *const marks[] = {"",
                                        "quickest",
                                        "cheapest",
                                        "quickest,cheapest",
                                        "frugal",
                                        "quickest,frugal",
                                        "cheapest,frugal",
                                        "quickest,cheapest,frugal"};
    const struct request *request = context;
    const struct scaling_run *run = &request->runs[row];
    double units = isnan(run->speedup) ? NAN : request->work.count;

    *values++ = jm_string(run->name);
    *values++ = jm_natural(run->job_id);
    *values++ = jm_string(report_state_name(run->state));
    *values++ = jm_natural(run->nodes);
    *values++ = jm_natural(run->ranks);
    *values++ = jm_number(run->cpus);
    *values++ = jm_number(run->elapsed_s);
    *values++ = jm_number(run->speedup);
    *values++ = jm_number(run->scaling_efficiency);
    *values++ = jm_number(run->efficiency.parallel);
    *values++ = jm_number(run->efficiency.load_balance);
    *values++ = jm_number(run->efficiency.communication);
    *values++ = jm_number(run->computation_scaling);
    *values++ = jm_number(run->core_hours);
    *values++ = jm_figure(run->energy.joules, run->energy.quality);
    *values++ = jm_number(run->elapsed_s / units);
    *values++ = jm_figure(run->energy.joules / units, run->energy.quality);
    *values = jm_string(marks[run->marks]);
}

static int print_help(void)
{
    fputs(
        "Usage: joulemark compare [OPTION]... REPORT|JOBID...\n"
        "Compare runs of the same work by size, and mark the quickest, the "
        "cheapest in\n"
        "core-hours and the most frugal in energy.\n"
        "\n"
        "Options:\n"
        "      --per=WORK     also give the time and energy of one unit of "
        "each run's\n"
        "                     work, such as 400steps\n"
        "      --html=FILE    write a page with the curves, or - for standard "
        "output\n"
        "  -o, --format=LIST  show these columns, or 'all'\n"
        "      --sort=LIST    sort by these columns; -NAME for descending\n"
        "      --csv, --json  write all columns, in base units\n"
        "  -h, --help         show this help\n",
        stdout);
    jm_print_columns(&(struct jm_table){.columns = columns,
                                        .column_count = JM_COUNT(columns)},
                     0);
    puts("\nExample:\n"
         "  joulemark compare 1230 1234 --per=400steps");
    return EXIT_SUCCESS;
}

static int write_table(struct jm_view view, const char *format, FILE *out)
{
    struct jm_error error;

    if (jm_view_choose_columns(&view, format, &error) < 0)
        return -1;
    return jm_view_write_text(&view, out);
}

static void write_best(const struct request *request,
                       struct text_layout *layout, enum scaling_mark mark,
                       const char *label)
{
    const struct scaling_run *run = request->runs;
    const struct scaling_run *end = run + request->table.row_count;

    while (run < end && !(run->marks & mark))
        run++;
    if (run == end)
        return;
    text_layout_add(layout, "%s, on %.0f CPU%s: ", run->name, run->cpus,
                    JM_PLURAL(run->cpus));
    if (mark == SCALING_QUICKEST)
        text_layout_add(layout, "%s",
                        JM_FORMAT(JM_KIND_SECONDS, run->elapsed_s));
    else if (mark == SCALING_CHEAPEST)
        text_layout_add(layout, "%s core-hours",
                        JM_FORMAT(JM_KIND_NUMBER, run->core_hours));
    else
        text_layout_add(layout, "%s",
                        JM_FORMAT_FIGURE(JM_KIND_JOULES, run->energy.joules,
                                         run->energy.quality));
    text_layout_end_paragraph(layout, label, SIZE_MAX);
}

static void write_remarks(const struct request *request,
                          struct text_layout *layout)
{
    write_best(request, layout, SCALING_QUICKEST, "Quickest");
    write_best(request, layout, SCALING_CHEAPEST, "Cheapest");
    write_best(request, layout, SCALING_MOST_FRUGAL, "Frugal");
    for (size_t i = 0; i < request->table.row_count; i++) {
        const struct scaling_run *run = &request->runs[i];

        if (run->state != REPORT_STATE_COMPLETED)
            text_layout_add(layout, "%s is %s, so it is not ranked", run->name,
                            report_state_name(run->state));
        text_layout_end_paragraph(layout, "Note", SIZE_MAX);
    }
    if (request->energy_doubt)
        text_layout_add(layout, "no run is marked as frugal: %s",
                        request->energy_doubt);
    text_layout_end_paragraph(layout, "Note", SIZE_MAX);
}

/* One table would not fit 80 columns. */
static int write_text(const struct request *request, FILE *out)
{
    struct text_layout layout = {.out = out};

    if (request->format)
        return jm_view_write_text(&request->view, out);
    if (write_table(request->view, SIZE_FORMAT, out) < 0
        || putc('\n', out) == EOF
        || write_table(request->view, FACTOR_FORMAT, out) < 0)
        return -1;
    if (isfinite(request->work.count)
        && (putc('\n', out) == EOF
            || write_table(request->view, WORK_FORMAT, out) < 0))
        return -1;
    putc('\n', out);
    write_remarks(request, &layout);
    return layout.failed ? -1 : 0;
}

static int save_page(const struct request *request, struct jm_error *error)
{
    json_t *data = json_pack("{so so so}", "runs", html_rows(&request->table),
                             "unit", html_text(request->work.unit),
                             "energyDoubt", html_text(request->energy_doubt));
    struct html_page page = {
        .title = "Runs compared", .script = html_compare_script, .data = data};
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    int result = out ? write_text(request, out) : -1;

    if (!out || fclose(out) != 0 || result < 0 || !data) {
        result = jm_fail(error, "not enough memory for the page");
    } else {
        page.summary = text;
        result = html_page_save(&page, request->page_path, error);
    }
    free(text);
    json_decref(data);
    return result;
}

static int write_runs(struct request *request, struct jm_error *error)
{
    int result;

    if (jm_view_sort(&request->view) < 0)
        return jm_fail(error, "not enough memory to sort the runs");
    if (request->form == OPTION_HTML)
        return save_page(request, error);
    if (request->form == OPTION_CSV)
        result = jm_view_write_csv(&request->view, stdout);
    else if (request->form == OPTION_JSON)
        result = jm_view_write_json(&request->view, stdout);
    else
        result = write_text(request, stdout);
    return result < 0 ? jm_fail_output(error) : 0;
}

/* Closes the report. */
static int read_run(struct request *request, size_t index,
                    struct jm_error *error)
{
    struct report *report = request->found[index].report;
    struct diagnosis diagnosis;
    struct jm_source source;
    int result;

    request->found[index].report = NULL;
    if (jm_source_load(&source, report, error) < 0)
        return -1;
    result = findings_diagnose(&source, jm_command_config(), &diagnosis, error);
    if (result == 0) {
        request->runs[index] = scaling_describe(request->operands[index],
                                                &source, diagnosis.efficiency);
        findings_release(&diagnosis);
    }
    jm_source_close(&source);
    return result;
}

/* The archive's reports wait until all are found. The others are read at once,
 * so that few are open at a time.
 */
static int find_run(struct request *request, size_t index,
                    struct jm_error *error)
{
    const char *operand = request->operands[index];

    if ((request->page_path
         && jm_operand_guard(operand, request->page_path, error) < 0)
        || jm_operand_find(operand, &request->found[index], error) < 0)
        return -1;
    return request->found[index].report ? read_run(request, index, error) : 0;
}

static int read_and_write(void *context, const char *path,
                          struct jm_error *error)
{
    struct request *request = context;
    size_t count = request->table.row_count;

    if (jm_operand_open_found(request->found, count, error) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        if (request->found[i].report && read_run(request, i, error) < 0)
            return -1;
    request->page_path = path;
    request->energy_doubt = scaling_compare(request->runs, count);
    return write_runs(request, error);
}

static int compare(struct request *request, char **operands, size_t count,
                   struct jm_error *error)
{
    struct sandbox_report *found = calloc(count, sizeof(*found));
    struct jm_saving saving = {request->page_path ? request->page_path
                                                  : JM_STANDARD_OUTPUT,
                               found, count, read_and_write, request};
    int result = 0;

    request->operands = operands;
    request->found = found;
    request->runs = calloc(count, sizeof(*request->runs));
    request->table.row_count = count;
    if (!found || !request->runs) {
        jm_fail(error, "not enough memory for %zu runs", count);
        result = -1;
    }
    for (size_t i = 0; i < count && result == 0; i++)
        result = find_run(request, i, error);
    if (result == 0)
        result = jm_save(&saving, error);
    for (size_t i = 0; found && i < count; i++)
        report_close(found[i].report);
    jm_view_clear(&request->view);
    free(request->runs);
    free(found);
    return result;
}

static int take_option(int code, struct request *request,
                       struct jm_error *error)
{
    if (code == OPTION_PER)
        return jm_work_parse(optarg, &request->work, error);
    if (code == OPTION_SORT)
        return jm_view_choose_keys(&request->view, optarg, error);
    if (code == 'o') {
        request->format = optarg;
        return 0;
    }
    if (request->form && request->form != code)
        return jm_fail(error, "choose one of --csv, --json and --html");
    if (code == OPTION_HTML)
        request->page_path = optarg;
    request->form = code;
    return 0;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"csv", no_argument, NULL, OPTION_CSV},
        {"format", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        {"html", required_argument, NULL, OPTION_HTML},
        {"json", no_argument, NULL, OPTION_JSON},
        {"per", required_argument, NULL, OPTION_PER},
        {"sort", required_argument, NULL, OPTION_SORT},
        {0},
    };
    struct request request = {.work = JM_NO_WORK,
                              .table = {.columns = columns,
                                        .column_count = JM_COUNT(columns),
                                        .source = &request,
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
    if (jm_view_choose_columns(&request.view,
                               request.format ? request.format : "all", &error)
        < 0)
        return jm_command_misused(argv[0], "%s", error.text);
    if (optind == argc)
        return jm_command_misused(argv[0], "reports or job ids are needed");
    return compare(&request, argv + optind, (size_t)(argc - optind), &error) < 0
               ? jm_command_failed(&error)
               : EXIT_SUCCESS;
}

const struct jm_command jm_command_compare = {
    .name = "compare",
    .purpose = "speed-up, cost and energy of runs of different sizes",
    .run = run,
};
