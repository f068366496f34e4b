#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "agg/cli/support/acct_request.h"
#include "agg/site/query/statement.h"
#include "common/temp_file.h"

#define DATE_BYTES 32

enum {
    OPTION_BY = JM_OPTION_AFTER_ACCT,
    OPTION_CSV,
    OPTION_MONTH,
};

struct task {
    struct jm_acct_request request;
    struct statement statement;
    const char *keys;
    const char *month;
    const char *page_path;
    bool csv;
    char from[DATE_BYTES], to[DATE_BYTES];
};

static int print_help(void)
{
    printf("Usage: joulemark statement [OPTION]...\n"
           "Make a bill that can be sent, for last month unless told "
           "otherwise. It states\n"
           "its window, time zone, filters, policy and rates.\n"
           "\nOptions:\n"
           "      --month=YYYY-MM   that month, in place of -S and -E\n%s"
           "      --by=LIST         a line for each of these, as in 'acct'; by "
           "default user\n"
           "  -o, --html=FILE       write one HTML page; - for standard "
           "output\n"
           "      --csv             write CSV\n"
           "  -h, --help            show this help\n"
           "\nExample:\n"
           "  sudo joulemark statement -A physics --month 2026-01 -o "
           "physics.html\n",
           jm_acct_selector_help);
    return EXIT_SUCCESS;
}

static bool parse_month(const char *text, struct tm *date)
{
    static const char *const formats[] = {"%Y-%m", "%Y/%m", "%m/%Y", "%m.%Y",
                                          "%b %Y"};

    for (size_t i = 0; i < JM_COUNT(formats); i++) {
        const char *rest = strptime(text, formats[i], date);

        if (rest && !*rest && date->tm_year > 70)
            return true;
    }
    return false;
}

static void write_first_day(struct tm date, int months_later,
                            char text[DATE_BYTES])
{
    date.tm_mday = 1;
    date.tm_mon += months_later;
    timegm(&date);
    strftime(text, DATE_BYTES, "%Y-%m-%d", &date);
}

static int choose_window(struct task *task, struct jm_error *error)
{
    struct jm_acct_request *request = &task->request;
    time_t now = time(NULL);
    struct tm date = {0};

    if (request->from_text || request->to_text) {
        if (task->month || !request->from_text)
            return jm_fail(error, "give either --month, or --starttime and "
                                  "perhaps --endtime");
        request->to_text = request->to_text ? request->to_text : "now";
        return 0;
    }
    localtime_r(&now, &date);
    date.tm_mon--;
    if (task->month && !parse_month(task->month, &date))
        return jm_fail(error, "'%.40s' is not a month: write it as 2026-01",
                       task->month);
    write_first_day(date, 0, task->from);
    write_first_day(date, 1, task->to);
    request->from_text = task->from;
    request->to_text = task->to;
    return 0;
}

static int query(struct database *database, void *context)
{
    struct task *task = context;

    return statement_fill(&task->statement, &task->request.filter,
                          task->request.is_own_only, database);
}

static int write_all(const struct task *task, struct jm_error *error)
{
    const struct statement *statement = &task->statement;
    const char *path = task->page_path;
    bool page_is_output = path && strcmp(path, "-") == 0;
    int result = 0;

    if (path && !page_is_output
        && temp_file_save(path, statement_write_page, statement) < 0)
        return archive_fail(error, "write", path);
    if (page_is_output)
        result = statement_write_page(statement, stdout);
    else if (task->csv)
        result = statement_write_csv(statement, stdout);
    else if (!path)
        result = statement_write_text(statement, stdout);
    return result < 0 ? jm_fail_output(error) : 0;
}

static int perform(struct task *task, int argc, char **argv)
{
    static const struct option options[] = {
        JM_ACCT_OPTIONS,
        {"by", required_argument, NULL, OPTION_BY},
        {"csv", no_argument, NULL, OPTION_CSV},
        {"help", no_argument, NULL, 'h'},
        {"html", required_argument, NULL, 'o'},
        {"month", required_argument, NULL, OPTION_MONTH},
        {0},
    };
    struct jm_error error;
    int code;

    while (
        (code = jm_command_option(argc, argv, ":ho:" JM_ACCT_LETTERS, options))
        != -1) {
        if (code == 'h')
            return print_help();
        if (code == 'o')
            task->page_path = optarg;
        else if (code == OPTION_BY)
            task->keys = optarg;
        else if (code == OPTION_CSV)
            task->csv = true;
        else if (code == OPTION_MONTH)
            task->month = optarg;
        else if (jm_acct_take_option(&task->request, argv[0], code) < 0)
            return JM_EXIT_USAGE;
    }
    if (choose_window(task, &error) < 0
        || statement_describe(&task->statement, task->keys, &error) < 0)
        return jm_command_misused(argv[0], "%s", error.text);
    if (jm_acct_check_request(&task->request, NULL, argc, argv) < 0)
        return JM_EXIT_USAGE;
    if (jm_acct_query(&task->request, query, task, &error) < 0
        || write_all(task, &error) < 0)
        return jm_command_failed(&error);
    return EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
    struct task task = {.request.filter.truncate = true, .keys = "user"};
    int status = perform(&task, argc, argv);

    statement_release(&task.statement);
    job_filter_release(&task.request.filter);
    return status;
}

const struct jm_command jm_command_statement = {
    .name = "statement",
    .purpose = "a month's bill for an account, as a page or as CSV",
    .run = run,
};
