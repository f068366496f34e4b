#include <stdlib.h>

#include "agg/cli/support/acct_fields.h"
#include "agg/cli/support/acct_request.h"
#include "agg/site/query/reconcile.h"
#include "agg/site/query/usage.h"

#define PARSABLE_FORMAT                                                        \
    "JobID,JobName,User,Account,State,NNodes,Elapsed,energy_j"

enum {
    OPTION_BY = JM_OPTION_AFTER_ACCT,
    OPTION_CSV,
    OPTION_DELIMITER,
    OPTION_JSON,
    OPTION_MISSING,
    OPTION_RECONCILE,
    OPTION_SORT,
    OPTION_TOTAL,
};

struct acct {
    struct jm_acct_request request;
    struct usage usage;
    struct jm_view view;
    struct jm_acct_fields fields;
    const char *group_keys;
    const char *format;
    const char *sort_keys;
    int form;       /* the code of its option, or 0 for text */
    int help;       /* likewise */
    int comparison; /* likewise, or 0 for the archive's jobs */
};

static const struct option options[] = {
    JM_ACCT_OPTIONS,
    {"brief", no_argument, NULL, 'b'},
    {"by", required_argument, NULL, OPTION_BY},
    {"csv", no_argument, NULL, OPTION_CSV},
    {"delimiter", required_argument, NULL, OPTION_DELIMITER},
    {"format", required_argument, NULL, 'o'},
    {"group-by", required_argument, NULL, OPTION_BY},
    {"help", no_argument, NULL, 'h'},
    {"helpformat", no_argument, NULL, 'e'},
    {"json", no_argument, NULL, OPTION_JSON},
    {"long", no_argument, NULL, 'l'},
    {"missing", no_argument, NULL, OPTION_MISSING},
    {"noheader", no_argument, NULL, 'n'},
    {"parsable", no_argument, NULL, 'p'},
    {"parsable2", no_argument, NULL, 'P'},
    {"reconcile", no_argument, NULL, OPTION_RECONCILE},
    {"sort", required_argument, NULL, OPTION_SORT},
    {"total", no_argument, NULL, OPTION_TOTAL},
    {0},
};

static int print_help(void)
{
    printf(
        "Usage: joulemark acct [OPTION]...\n"
        "List the jobs in the site's archive with their energy, since "
        "midnight unless\n"
        "told otherwise. Only root and the archive's user see others' "
        "jobs.\n"
        "\nOptions:\n%s"
        "  -T, --truncate        count only the part of a job within the "
        "window\n"
        "      --by=LIST, --group-by=LIST\n"
        "                        sum by user, account, partition, qos, wckey, "
        "job_name,\n"
        "                        application, state, cluster, node, day or "
        "month\n"
        "      --total           sum all into one row\n"
        "      --reconcile       all the nodes' energy, with what no job paid\n"
        "      --missing         the jobs that sacct has and the archive "
        "lacks\n"
        "  -o, --format=LIST     these columns, each NAME or NAME%%WIDTH; or "
        "'all'\n"
        "  -l, --long            all columns\n"
        "  -b, --brief           the job, its state and its exit code\n"
        "  -e, --helpformat      list the columns\n"
        "      --sort=LIST       sort by these columns; -NAME for "
        "descending\n"
        "  -n, --noheader        leave out the headings\n"
        "  -p, --parsable        each field followed by |\n"
        "  -P, --parsable2       the same, but for the last field\n"
        "      --delimiter=TEXT  in place of that |\n"
        "      --csv, --json     all columns, in base units\n"
        "  -a, --allusers   -D, --duplicates   -L, --allclusters   -X, "
        "--allocations\n"
        "                        accepted from sacct's users: it is always so\n"
        "  -h, --help            show this help\n"
        "\nIn text, - is a missing value and ~ marks an estimate.\n"
        "\nExample:\n"
        "  joulemark acct -S 2026-01-01 -E 2026-02-01 -T --by=account\n",
        jm_acct_selector_help);
    return EXIT_SUCCESS;
}

static int set_form(struct acct *acct, const char *command, int form)
{
    if (acct->form && acct->form != form) {
        jm_command_misused(command, "choose one of -p, -P, --csv and --json");
        return -1;
    }
    acct->form = form;
    acct->fields.ends_with_delimiter = form == 'p';
    return 0;
}

static int take_option(struct acct *acct, const char *command, int code)
{
    if (code == 'p' || code == 'P' || code == OPTION_CSV || code == OPTION_JSON)
        return set_form(acct, command, code);
    if (code == 'h' || code == 'e')
        acct->help = code;
    else if (code == 'o')
        acct->format = optarg;
    else if (code == 'b')
        acct->format = "JobID,State,ExitCode";
    else if (code == 'l')
        acct->format = "all";
    else if (code == 'n')
        acct->view.no_heading = true;
    else if (code == OPTION_BY)
        acct->group_keys = optarg;
    else if (code == OPTION_TOTAL)
        acct->group_keys = "";
    else if (code == OPTION_MISSING || code == OPTION_RECONCILE)
        acct->comparison = code;
    else if (code == OPTION_SORT)
        acct->sort_keys = optarg;
    else if (code == OPTION_DELIMITER && *optarg)
        acct->fields.delimiter = optarg;
    else
        return jm_acct_take_option(&acct->request, command, code);
    return 0;
}

static int describe(struct acct *acct, struct jm_error *error)
{
    if (!acct->comparison)
        return usage_describe(&acct->usage, acct->group_keys, error);
    if (acct->group_keys || job_filter_is_narrow(&acct->request.filter))
        return jm_fail(error,
                       "--reconcile and --missing are about whole "
                       "clusters: select only by time and by --clusters");
    acct->request.filter.truncate = true;
    reconcile_describe(&acct->usage.rows, acct->comparison == OPTION_MISSING);
    return 0;
}

static int choose(struct acct *acct, struct jm_error *error)
{
    struct usage *usage = &acct->usage;
    const char *format = acct->format;

    if (describe(acct, error) < 0)
        return -1;
    acct->view.table = &usage->rows.table;
    if (!format && (acct->form == OPTION_CSV || acct->form == OPTION_JSON))
        format = "all";
    if (!format)
        format = acct->form && !usage->is_grouped && !acct->comparison
                     ? PARSABLE_FORMAT
                     : usage->rows.table.brief_format;
    /* SQL would put n10 before n2. */
    for (size_t i = 0; i < usage->key_count; i++)
        acct->view.keys[acct->view.key_count++].column = i;
    if (acct->sort_keys
        && jm_acct_choose_keys(&acct->view, acct->sort_keys, error) < 0)
        return -1;
    return jm_acct_choose_columns(&acct->view, &acct->fields, format, error);
}

static int query(struct database *database, void *context)
{
    struct acct *acct = context;
    const struct jm_view *view = &acct->view;
    uint64_t wanted = 0;

    if (acct->comparison && acct->request.is_own_only)
        return jm_fail(database->error, "--reconcile and --missing need all "
                                        "users' jobs: run this with sudo");
    if (acct->comparison == OPTION_MISSING)
        return reconcile_list_missing(&acct->usage.rows, &acct->request.filter,
                                      database);
    if (acct->comparison)
        return reconcile_fill(&acct->usage.rows, &acct->request.filter,
                              database);
    for (size_t i = 0; i < view->field_count; i++)
        wanted |= UINT64_C(1) << view->fields[i].column;
    for (size_t i = 0; i < view->key_count; i++)
        wanted |= UINT64_C(1) << view->keys[i].column;
    return usage_fill(&acct->usage, database, wanted);
}

static int write_table(struct acct *acct)
{
    const struct jm_acct_request *request = &acct->request;
    struct jm_view *view = &acct->view;

    if (jm_view_sort(view) < 0)
        return -1;
    if (acct->form == OPTION_CSV)
        return jm_view_write_csv(view, stdout);
    if (acct->form == OPTION_JSON)
        return jm_view_write_json(view, stdout);
    if (acct->form)
        return jm_acct_write_parsable(view, &acct->fields, stdout);
    if (view->table->row_count == 0 && !view->no_heading && !acct->comparison)
        jm_command_say("no such job%s is in the archive%s%s",
                       request->is_own_only ? " of yours" : "",
                       request->from_text ? " with --starttime=" : "",
                       request->from_text ? request->from_text : "");
    return jm_view_write_text(view, stdout);
}

static int list(struct acct *acct, int argc, char **argv)
{
    struct jm_error error;
    int code;

    while ((code = jm_command_option(argc, argv, ":behlno:pP" JM_ACCT_LETTERS,
                                     options))
           != -1)
        if (take_option(acct, argv[0], code) < 0)
            return JM_EXIT_USAGE;
    if (acct->help == 'h')
        return print_help();
    if (choose(acct, &error) < 0)
        return jm_command_misused(argv[0], "%s", error.text);
    if (acct->help) {
        for (size_t i = 0; i < acct->view.table->column_count; i++)
            puts(acct->view.table->columns[i].name);
        return EXIT_SUCCESS;
    }
    if (jm_acct_check_request(&acct->request, "midnight", argc, argv) < 0)
        return JM_EXIT_USAGE;
    if (jm_acct_query(&acct->request, query, acct, &error) < 0)
        return jm_command_failed(&error);
    if (write_table(acct) == 0)
        return EXIT_SUCCESS;
    jm_fail_output(&error);
    return jm_command_failed(&error);
}

static int run(int argc, char **argv)
{
    struct acct acct = {.fields.delimiter = "|"};
    int status = list(&acct, argc, argv);

    jm_view_clear(&acct.view);
    result_set_release(&acct.usage.rows);
    job_filter_release(&acct.request.filter);
    return status;
}

const struct jm_command jm_command_acct = {
    .name = "acct",
    .purpose = "the energy of many jobs, selected as by sacct",
    .run = run,
};
