#include "agg/cli/listing.h"

#include <stdlib.h>
#include <string.h>

#include "agg/cli/operand.h"
#include "agg/view/view.h"

#define HELP_WIDTH 78

enum {
    OPTION_CSV = JM_OPTION_LONG_ONLY,
    OPTION_JSON,
    OPTION_SORT,
    OPTION_BY_RANK,
    OPTION_BY_PHASE,
};

struct request {
    bool help;
    bool csv;
    bool json;
    unsigned breakdown;
    const char *format;
    const char *keys;
};

static int parse_options(int argc, char **argv, struct request *request)
{
    static const struct option options[] = {
        {"by-phase", no_argument, NULL, OPTION_BY_PHASE},
        {"by-rank", no_argument, NULL, OPTION_BY_RANK},
        {"csv", no_argument, NULL, OPTION_CSV},
        {"format", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        {"json", no_argument, NULL, OPTION_JSON},
        {"sort", required_argument, NULL, OPTION_SORT},
        {0},
    };
    int code;

    while ((code = jm_command_option(argc, argv, ":ho:", options)) != -1) {
        switch (code) {
        case OPTION_BY_PHASE:
            request->breakdown |= JM_BY_PHASE;
            break;
        case OPTION_BY_RANK:
            request->breakdown |= JM_BY_RANK;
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
            return -1;
        }
    }
    return 0;
}

static void print_columns(const struct jm_table *table, unsigned breakdown)
{
    size_t used = HELP_WIDTH;

    printf("\nColumns%s%s%s:", breakdown ? " with" : "",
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

static int print_help(const struct jm_listing_command *command,
                      const char *name)
{
    printf("Usage: joulemark %s [OPTION]... REPORT|PARTS|JOBID\n%s\n"
           "Options:\n%s"
           "  -o, --format=LIST  show these columns, each NAME or "
           "NAME%%WIDTH; or 'all'\n"
           "      --sort=LIST    sort by these columns; -NAME for descending\n"
           "      --csv          write CSV: all columns, in base units\n"
           "      --json         write JSON: all columns, in base units\n"
           "  -h, --help         show this help\n",
           name, command->description,
           command->own_options ? command->own_options : "");
    for (unsigned i = 0; i < JM_BREAKDOWN_COUNT; i++) {
        if (command->listings[i])
            print_columns(&command->listings[i]->table, i);
    }
    printf("\nIn text, - is a missing value and ~ marks an estimate.\n"
           "\nExample:\n%s",
           command->example);
    return EXIT_SUCCESS;
}

static int choose(const struct request *request,
                  const struct jm_listing *listing, struct jm_view *view,
                  struct jm_error *error)
{
    const char *keys = request->keys ? request->keys : listing->default_keys;
    const char *format = request->format;

    if (!format)
        format =
            request->csv || request->json ? "all" : listing->table.brief_format;
    if (keys && jm_view_choose_keys(view, keys, error) < 0)
        return -1;
    return jm_view_choose_columns(view, format, error);
}

static int write_view(const struct request *request, struct jm_view *view,
                      struct jm_error *error)
{
    int result;

    if (jm_view_sort(view) < 0)
        return jm_fail(error, "not enough memory to sort %zu rows",
                       view->table->row_count);
    if (request->csv)
        result = jm_view_write_csv(view, stdout);
    else if (request->json)
        result = jm_view_write_json(view, stdout);
    else
        result = jm_view_write_text(view, stdout);
    if (result < 0)
        jm_fail_output(error);
    jm_view_clear(view);
    return result;
}

/* `table` is the one that `view` shows. */
static int list(const struct request *request, const struct jm_listing *listing,
                const char *operand, struct jm_table *table,
                struct jm_view *view, struct jm_error *error)
{
    struct jm_rows rows = {0};
    void *derived = NULL;
    int result = -1;

    if (jm_source_load(&rows.source, jm_operand_open(operand, error), error)
        < 0)
        return -1;
    if (listing->derive) {
        rows.rows = derived = listing->derive(&rows.source, &rows.count, error);
    } else {
        rows.rows =
            report_rows(rows.source.report, listing->report_table, error);
        rows.count = report_count(rows.source.report, listing->report_table);
    }
    if (rows.rows) {
        table->source = &rows;
        table->row_count = rows.count;
        if (rows.count == 0 && !request->csv && !request->json)
            jm_command_say("%s", listing->when_empty);
        result = write_view(request, view, error);
        table->source = NULL;
    }
    free(derived);
    jm_source_close(&rows.source);
    return result;
}

int jm_listing_run(const struct jm_listing_command *command, int argc,
                   char **argv)
{
    struct request request = {0};
    const struct jm_listing *listing;
    struct jm_table table;
    struct jm_view view = {.table = &table};
    struct jm_error error;
    const char *operand;

    if (parse_options(argc, argv, &request) < 0)
        return JM_EXIT_USAGE;
    if (request.help)
        return print_help(command, argv[0]);
    if (request.csv && request.json)
        return jm_command_misused(argv[0], "choose either --csv or --json");
    listing = command->listings[request.breakdown];
    if (!listing)
        return jm_command_misused(
            argv[0], "%s does not apply to this table",
            request.breakdown & JM_BY_PHASE ? "--by-phase" : "--by-rank");
    table = listing->table;
    if (choose(&request, listing, &view, &error) < 0)
        return jm_command_misused(argv[0], "%s", error.text);
    operand = jm_command_operand(argc, argv);
    if (!operand)
        return JM_EXIT_USAGE;
    if (list(&request, listing, operand, &table, &view, &error) < 0)
        return jm_command_failed(&error);
    return EXIT_SUCCESS;
}
