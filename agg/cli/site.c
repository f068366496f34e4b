#include <stdlib.h>
#include <time.h>

#include "agg/cli/summary/site_pages.h"
#include "agg/cli/support/acct_request.h"
#include "agg/site/query/metrics.h"
#include "agg/site/query/overview.h"
#include "agg/site/query/reconcile.h"

enum {
    OPTION_JSON = JM_OPTION_AFTER_ACCT,
    OPTION_PAGES,
    OPTION_PROMETHEUS,
};

struct site {
    struct jm_acct_request request;
    const char *page_path;
    const char *pages_directory;
    const char *metrics_path;
    bool json;
    struct overview overview;
    struct metrics metrics;
};

static int print_help(void)
{
    printf(
        "Usage: joulemark site [OPTION]...\n"
        "Show where the site's energy went, and what wasted it, over the "
        "last 30 days\n"
        "unless told otherwise. Jobs count with their part within the "
        "window.\n"
        "\nOptions:\n%s"
        "  -o, --html=FILE       write one HTML page; - for standard output\n"
        "      --pages=DIR       write that page and those of its jobs, "
        "linked\n"
        "      --prometheus=FILE write a textfile for the node exporter; - "
        "likewise\n"
        "      --json            write the tables as one object, in base "
        "units\n"
        "  -h, --help            show this help\n"
        "\nExample:\n"
        "  joulemark site -S 2026-01-01 -E 2026-02-01 -o january.html\n",
        jm_acct_selector_help);
    return EXIT_SUCCESS;
}

static bool wants_pages(const struct site *site)
{
    return site->page_path || site->pages_directory;
}

static bool wants_overview(const struct site *site)
{
    return wants_pages(site) || site->json || !site->metrics_path;
}

static int query(struct database *database, void *context)
{
    struct site *site = context;
    const struct job_filter *filter = &site->request.filter;

    if (site->metrics_path && metrics_fill(&site->metrics, database) < 0)
        return -1;
    if (!wants_overview(site))
        return 0;
    if (!site->request.is_own_only && !job_filter_is_narrow(filter)
        && reconcile_fill(&site->overview.parts[OVERVIEW_RECONCILIATION],
                          filter, database)
               < 0)
        return -1;
    return overview_fill(&site->overview, database);
}

static int write_pages(const struct site *site, struct jm_error *error)
{
    const struct jm_acct_request *request = &site->request;
    const struct overview_scope scope = {
        .from_time_s = request->filter.from_time_s,
        .to_time_s =
            request->to_text ? request->filter.to_time_s : (double)time(NULL),
        .filters = request->filter_words,
    };

    if (site->page_path
        && overview_save_page(&site->overview, &scope, site->page_path, error)
               < 0)
        return -1;
    return site->pages_directory
               ? jm_site_pages_save(&site->overview, &scope, request->directory,
                                    site->pages_directory, error)
               : 0;
}

static int write_all(const struct site *site, struct jm_error *error)
{
    const struct overview *overview = &site->overview;
    int result = 0;

    if ((site->metrics_path
         && metrics_save(&site->metrics, site->metrics_path, error) < 0)
        || write_pages(site, error) < 0)
        return -1;
    if (site->json)
        result = overview_write_json(overview, stdout);
    else if (!wants_pages(site) && !site->metrics_path)
        result = overview_write_text(overview, stdout);
    return result < 0 ? jm_fail_output(error) : 0;
}

static int survey(struct site *site, int argc, char **argv)
{
    static const struct option options[] = {
        JM_ACCT_OPTIONS,
        {"help", no_argument, NULL, 'h'},
        {"html", required_argument, NULL, 'o'},
        {"json", no_argument, NULL, OPTION_JSON},
        {"pages", required_argument, NULL, OPTION_PAGES},
        {"prometheus", required_argument, NULL, OPTION_PROMETHEUS},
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
            site->page_path = optarg;
        else if (code == OPTION_PAGES)
            site->pages_directory = optarg;
        else if (code == OPTION_PROMETHEUS)
            site->metrics_path = optarg;
        else if (code == OPTION_JSON)
            site->json = true;
        else if (jm_acct_take_option(&site->request, argv[0], code) < 0)
            return JM_EXIT_USAGE;
    }
    if (jm_acct_check_request(&site->request, "now-30days", argc, argv) < 0)
        return JM_EXIT_USAGE;
    if (jm_acct_query(&site->request, query, site, &error) < 0)
        return jm_command_failed(&error);
    site->overview.is_own_only = site->request.is_own_only;
    return write_all(site, &error) < 0 ? jm_command_failed(&error)
                                       : EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
    struct site site = {.request.filter.truncate = true};
    int status = survey(&site, argc, argv);

    metrics_release(&site.metrics);
    overview_release(&site.overview);
    job_filter_release(&site.request.filter);
    return status;
}

const struct jm_command jm_command_site = {
    .name = "site",
    .purpose = "where the whole site's energy went, and what wasted it",
    .run = run,
};
