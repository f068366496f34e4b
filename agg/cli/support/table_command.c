#include "agg/cli/support/table_command.h"

#include <stdlib.h>
#include <string.h>

#include "agg/cli/support/job_id.h"
#include "agg/cli/support/opening.h"
#include "agg/cli/support/selection.h"

#define HELP_WIDTH 78
#define OPTIONS_MAX 32

enum {
    OPTION_CSV = JM_OPTION_LONG_ONLY,
    OPTION_JSON,
    OPTION_TOP,
    OPTION_FILTER, /* and one more for each enum jm_filter */
    OPTION_LAST_FILTER = OPTION_FILTER + JM_FILTER_COUNT - 1,
    OPTION_SORT,
    OPTION_BY_RANK,
    OPTION_BY_PHASE,
    OPTION_BY_STEP,
    OPTION_BY_CPU,
    OPTION_BY_CHANNEL,
    OPTION_BY_METER,
    OPTION_BY_OBJECT,
    OPTION_BY_SITE,
    OPTION_ROOFLINE,
};

struct request {
    bool help;
    bool csv;
    bool json;
    unsigned breakdown;
    const char *format;
    const char *keys;
    size_t top;
    struct jm_selection selection;
};

/* The options that choose rows. */
static int narrow(const char *name, int code, struct request *request)
{
    struct jm_error error;
    char *end;
    long top;

    if (code != OPTION_TOP) {
        if (jm_selection_set(&request->selection, code - OPTION_FILTER, optarg,
                             &error)
            == 0)
            return 0;
        jm_command_misused(name, "%s", error.text);
        return -1;
    }
    top = strtol(optarg, &end, 10);
    if (top < 1 || end[strspn(end, " ")]) {
        jm_command_misused(name, "--top '%s' is not a count of rows", optarg);
        return -1;
    }
    request->top = (size_t)top;
    return 0;
}

static const struct option table_options[] = {
    {"by-channel", no_argument, NULL, OPTION_BY_CHANNEL},
    {"by-cpu", no_argument, NULL, OPTION_BY_CPU},
    {"by-meter", no_argument, NULL, OPTION_BY_METER},
    {"by-object", no_argument, NULL, OPTION_BY_OBJECT},
    {"by-phase", no_argument, NULL, OPTION_BY_PHASE},
    {"by-rank", no_argument, NULL, OPTION_BY_RANK},
    {"by-site", no_argument, NULL, OPTION_BY_SITE},
    {"by-step", no_argument, NULL, OPTION_BY_STEP},
    {"csv", no_argument, NULL, OPTION_CSV},
    {"format", required_argument, NULL, 'o'},
    {"help", no_argument, NULL, 'h'},
    {"json", no_argument, NULL, OPTION_JSON},
    {"node", required_argument, NULL, OPTION_FILTER + JM_FILTER_NODE},
    {"nodes", required_argument, NULL, OPTION_FILTER + JM_FILTER_NODE},
    {"phase", required_argument, NULL, OPTION_FILTER + JM_FILTER_PHASE},
    {"rank", required_argument, NULL, OPTION_FILTER + JM_FILTER_RANK},
    {"ranks", required_argument, NULL, OPTION_FILTER + JM_FILTER_RANK},
    {"roofline", no_argument, NULL, OPTION_ROOFLINE},
    {"sort", required_argument, NULL, OPTION_SORT},
    {"step", required_argument, NULL, OPTION_FILTER + JM_FILTER_STEP},
    {"top", required_argument, NULL, OPTION_TOP},
    {0},
};

static void list_options(const struct jm_row_provider *provider,
                         struct option options[OPTIONS_MAX])
{
    size_t count = JM_COUNT(table_options) - 1;

    memcpy(options, table_options, sizeof(table_options));
    for (size_t i = 0; provider && provider->options[i].name; i++)
        options[count++] = provider->options[i];
    options[count] = (struct option){0};
}

static int parse_options(const struct jm_row_provider *provider, int argc,
                         char **argv, struct request *request)
{
    struct option options[OPTIONS_MAX];
    int code;

    list_options(provider, options);
    while ((code = jm_command_option(argc, argv, ":ho:", options)) != -1) {
        switch (code) {
        case OPTION_BY_PHASE:
            request->breakdown |= JM_BY_PHASE;
            break;
        case OPTION_BY_RANK:
            request->breakdown |= JM_BY_RANK;
            break;
        case OPTION_BY_STEP:
            request->breakdown |= JM_BY_STEP;
            break;
        case OPTION_BY_CPU:
            request->breakdown |= JM_BY_CPU;
            break;
        case OPTION_BY_CHANNEL:
            request->breakdown |= JM_BY_CHANNEL;
            break;
        case OPTION_BY_METER:
            request->breakdown |= JM_BY_METER;
            break;
        case OPTION_BY_OBJECT:
            request->breakdown |= JM_BY_OBJECT;
            break;
        case OPTION_BY_SITE:
            request->breakdown |= JM_BY_SITE;
            break;
        case OPTION_ROOFLINE:
            request->breakdown |= JM_ROOFLINE;
            break;
        case OPTION_CSV:
            request->csv = true;
            break;
        case OPTION_JSON:
            request->json = true;
            break;
        case OPTION_SORT:
            request->keys = optarg;
            break;
        case 'o':
            request->format = optarg;
            break;
        case 'h':
            request->help = true;
            break;
        default:
            if (code == '?'
                || (provider && code >= JM_OPTION_OWN
                        ? provider->take_option(code, optarg)
                        : narrow(argv[0], code, request))
                       != 0)
                return -1;
        }
    }
    return 0;
}

void jm_print_columns(const struct jm_table *table, unsigned breakdown)
{
    size_t used = HELP_WIDTH;

    printf("\nColumns%s%s%s%s%s%s%s%s%s%s:", breakdown ? " with" : "",
           breakdown & JM_ROOFLINE ? " --roofline" : "",
           breakdown & JM_BY_CPU ? " --by-cpu" : "",
           breakdown & JM_BY_CHANNEL ? " --by-channel" : "",
           breakdown & JM_BY_METER ? " --by-meter" : "",
           breakdown & JM_BY_OBJECT ? " --by-object" : "",
           breakdown & JM_BY_SITE ? " --by-site" : "",
           breakdown & JM_BY_STEP ? " --by-step" : "",
           breakdown & JM_BY_RANK ? " --by-rank" : "",
           breakdown & JM_BY_PHASE ? " --by-phase" : "");
    for (size_t i = 0; i < table->column_count; i++) {
        const char *name = table->columns[i].name;

        if (used + 1 + strlen(name) > HELP_WIDTH) {
            fputs("\n ", stdout);
            used = 1;
        }
        printf(" %s", name);
        used += 1 + strlen(name);
    }
    putchar('\n');
}

/* The table for `breakdown` or, if a filter needs a column that this lacks,
 * the first more detailed one that has it. NULL if there is none.
 */
static const struct jm_table_spec *
find_spec(const struct jm_table_command *command, unsigned breakdown,
          const struct jm_selection *selection)
{
    const struct jm_table_spec *best = NULL;
    int fewest = JM_BREAKDOWN_COUNT;

    for (unsigned i = JM_BREAKDOWN_COUNT; i-- > 0;) {
        if (command->specs[i] && (i & breakdown) == breakdown
            && __builtin_popcount(i) < fewest
            && !jm_selection_unfit(selection, &command->specs[i]->table)) {
            best = command->specs[i];
            fewest = __builtin_popcount(i);
        }
    }
    return best;
}

static void print_filters(const struct jm_table_command *command)
{
    static const char *const lines[JM_FILTER_COUNT] = {
        "      --step=LIST    only these steps: 0,2-4,batch",
        "      --rank=LIST    only these ranks: 0-15,64",
        "      --node=LIST    only these nodes: n[1-4],n9",
        "      --phase=LIST   only these phases: solve/halo, halo or 'solve*'",
    };

    for (size_t i = 0; i < JM_FILTER_COUNT; i++) {
        struct jm_selection selection = {0};

        selection.texts[i] = "";
        if (find_spec(command, 0, &selection))
            puts(lines[i]);
    }
}

static int print_help(const struct jm_table_command *command, const char *name)
{
    printf("Usage: joulemark %s [OPTION]...%s\n%s\n"
           "Options:\n%s",
           name, command->provider ? "" : " REPORT|PARTS|JOBID",
           command->description,
           command->own_options ? command->own_options : "");
    print_filters(command);
    printf("      --top=N        only the N largest rows, or the first N by "
           "--sort\n"
           "  -o, --format=LIST  show these columns, each NAME or "
           "NAME%%WIDTH; or 'all'\n"
           "      --sort=LIST    sort by these columns; -NAME for descending\n"
           "      --csv          write CSV: all columns, in base units\n"
           "      --json         write JSON: all columns, in base units\n"
           "  -h, --help         show this help\n");
    for (unsigned i = 0; i < JM_BREAKDOWN_COUNT; i++) {
        if (command->specs[i]
            && !(i & JM_BY_RANK
                 && command->specs[i]
                        == command->specs[i & ~(unsigned)JM_BY_RANK]))
            jm_print_columns(&command->specs[i]->table, i);
    }
    printf("\nIn text, - is a missing value and ~ marks an estimate.\n"
           "\nExample:\n%s",
           command->example);
    return EXIT_SUCCESS;
}

static bool folds(const struct request *request,
                  const struct jm_table_spec *spec)
{
    return spec->time_share && !request->csv && !request->json && !request->keys
           && !request->top;
}

void jm_print_folded(size_t count, const char *time_column)
{
    if (count > 0)
        printf(
            "and %zu more, each under 1%% of the time; --sort=-%s lists all\n",
            count, time_column);
}

/* Returns how many rows it cut off. A single one would save no line. */
static size_t fold(const struct jm_table_spec *spec, struct jm_view *view)
{
    size_t count = jm_view_row_count(view), shown = count;

    while (shown > 1
           && spec->time_share(view->table->source,
                               jm_view_row_at(view, shown - 1))
                  < JM_MINOR_SHARE)
        shown--;
    if (view->keep || count - shown < 2)
        return 0;
    view->limit = shown;
    return count - shown;
}

static int choose(const struct request *request,
                  const struct jm_table_spec *spec, struct jm_view *view,
                  struct jm_error *error)
{
    const char *keys = request->keys ? request->keys : spec->default_keys;
    const char *format = request->format;

    view->limit = request->top;
    if ((request->top || folds(request, spec)) && !request->keys
        && spec->top_keys)
        keys = spec->top_keys;
    if (!format)
        format =
            request->csv || request->json ? "all" : spec->table.brief_format;
    if (keys && jm_view_choose_keys(view, keys, error) < 0)
        return -1;
    return jm_view_choose_columns(view, format, error);
}

static int write_view(const struct request *request,
                      const struct jm_table_spec *spec, struct jm_view *view,
                      struct jm_error *error)
{
    size_t folded = 0;
    int result;

    if (jm_view_sort(view) < 0)
        return jm_fail(error, "not enough memory to sort %zu rows",
                       view->table->row_count);
    if (folds(request, spec))
        folded = fold(spec, view);
    if (jm_view_row_count(view) == 0 && !request->csv && !request->json)
        jm_command_say("%s",
                       view->keep && (view->table->row_count || !spec->derive)
                           ? "no row passes the filters"
                           : spec->when_empty);
    if (request->csv)
        result = jm_view_write_csv(view, stdout);
    else if (request->json)
        result = jm_view_write_json(view, stdout);
    else if (spec->write_prose && !request->format)
        result = spec->write_prose(view, stdout);
    else
        result = jm_view_write_text(view, stdout);
    if (result < 0)
        jm_fail_output(error);
    else
        jm_print_folded(folded, "time");
    jm_view_clear(view);
    return result;
}

/* Leaves rows->rows NULL on failure. Returns what the caller must free. */
static void *load_rows(const struct jm_table_spec *spec, struct jm_rows *rows,
                       struct jm_error *error)
{
    enum report_table table = spec->report_table;
    void *own = NULL;

    if (spec->derive) {
        rows->rows = own = spec->derive(&rows->source, &rows->count, error);
    } else if (jm_source_is_by_rank(table)) {
        rows->rows = own =
            jm_source_collect(&rows->source, table, &rows->count, error);
    } else {
        rows->rows = report_rows(rows->source.report, table, error);
        rows->count = report_count(rows->source.report, table);
    }
    return own;
}

/* `table` is the one that `view` shows. */
static int list(struct request *request, const struct jm_table_spec *spec,
                const char *operand, struct jm_table *table,
                struct jm_view *view, struct jm_error *error)
{
    struct jm_selection *selection = &request->selection;
    struct jm_rows rows = {.spec = spec};
    void *own = NULL;
    int result = -1;

    if (jm_source_load(&rows.source, jm_operand_open(operand, error), error)
        < 0)
        return -1;
    if (jm_job_id_names_array(operand, rows.source.job))
        jm_command_say("this is element %lld of an array; 'joulemark show %s' "
                       "lists all",
                       (long long)rows.source.job->array_task_id, operand);
    jm_selection_narrow(selection, view);
    if (jm_selection_apply(selection, spec->exclusive_phases, &rows.source,
                           error)
        == 0)
        own = load_rows(spec, &rows, error);
    if (rows.rows) {
        table->source = &rows;
        table->row_count = rows.count;
        result = write_view(request, spec, view, error);
        table->source = NULL;
    }
    free(own);
    jm_source_close(&rows.source);
    return result;
}

static int list_provided(const struct jm_row_provider *provider,
                         const struct request *request,
                         const struct jm_table_spec *spec, char **operands,
                         struct jm_table *table, struct jm_view *view)
{
    struct jm_rows rows = {.spec = spec};
    struct jm_error error;
    int result;

    for (; *operands; operands++)
        if (provider->take_option(JM_OPTION_OPERAND, *operands) != 0)
            return JM_EXIT_USAGE;
    if (provider->fetch(&rows, &error) < 0)
        return jm_command_failed(&error);
    table->source = &rows;
    table->row_count = rows.count;
    result = write_view(request, spec, view, &error);
    table->source = NULL;
    return result < 0 ? jm_command_failed(&error) : EXIT_SUCCESS;
}

static int refuse_breakdown(const struct jm_table_command *command,
                            const char *name, unsigned breakdown)
{
    /* In the order of enum jm_breakdown. */
    static const char *const options[] = {
        "--by-rank",  "--by-phase",  "--by-step", "--by-cpu",  "--by-channel",
        "--by-meter", "--by-object", "--by-site", "--roofline"};

    for (unsigned i = 0; i < JM_COUNT(options); i++)
        if (breakdown & 1u << i && !command->specs[1u << i])
            return jm_command_misused(name, "%s does not apply to this table",
                                      options[i]);
    return jm_command_misused(name, "choose only one of the --by options");
}

static int run(const struct jm_table_command *command, struct request *request,
               int argc, char **argv)
{
    const struct jm_table_spec *plain = command->specs[request->breakdown];
    const struct jm_table_spec *spec =
        find_spec(command, request->breakdown, &request->selection);
    struct jm_table table;
    struct jm_view view = {.table = &table};
    struct jm_error error;
    const char *operand;

    if (request->help)
        return print_help(command, argv[0]);
    if (request->csv && request->json)
        return jm_command_misused(argv[0], "choose either --csv or --json");
    if (!plain)
        return refuse_breakdown(command, argv[0], request->breakdown);
    if (!spec)
        return jm_command_misused(
            argv[0], "--%s does not apply to this table",
            jm_selection_unfit(&request->selection, &plain->table));
    table = spec->table;
    if (choose(request, spec, &view, &error) < 0)
        return jm_command_misused(argv[0], "%s", error.text);
    if (command->provider)
        return list_provided(command->provider, request, spec, argv + optind,
                             &table, &view);
    operand = jm_command_operand(argc, argv);
    if (!operand)
        return JM_EXIT_USAGE;
    if (list(request, spec, operand, &table, &view, &error) < 0)
        return jm_command_failed(&error);
    return EXIT_SUCCESS;
}

int jm_table_command_run(const struct jm_table_command *command, int argc,
                         char **argv)
{
    struct request request = {0};
    int status = parse_options(command->provider, argc, argv, &request) < 0
                     ? JM_EXIT_USAGE
                     : run(command, &request, argc, argv);

    jm_selection_release(&request.selection);
    return status;
}
