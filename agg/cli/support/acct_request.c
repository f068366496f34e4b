#include "agg/cli/support/acct_request.h"

#include <math.h>
#include <string.h>

#include "agg/site/index/index.h"
#include "agg/site/query/time_spec.h"

const char jm_acct_selector_help[] =
    "  -S, --starttime=TIME  jobs that ran at or after TIME: "
    "YYYY-MM-DD[THH:MM[:SS]],\n"
    "                        HH:MM, MM/DD[/YY], today, noon, now-2days, ...\n"
    "  -E, --endtime=TIME    jobs that ran before TIME\n"
    "  -j, --jobs=LIST       these jobs, at any time: 123, 123_4, 123+1\n"
    "  -u, --user=LIST       of these users, by name or number; also --uid\n"
    "  -A, --accounts=LIST   -r, --partition=LIST   -M, --clusters=LIST\n"
    "  -s, --state=LIST      -N, --nodelist=LIST\n"
    "  -q, --qos=LIST        -W, --wckeys=LIST\n"
    "      --name=LIST       jobs with one of these names\n"
    "      --archive=DIR     in place of the configuration's [site] archive\n";

static void describe_selector(struct jm_acct_request *request, int code)
{
    static const struct option options[] = {JM_ACCT_OPTIONS};
    char *words = request->filter_words;
    size_t used = strlen(words), i = JM_COUNT(options) - 1;

    /* From the end, so that -u is "user" and not "uid". */
    while (options[i].val != code)
        i--;
    snprintf(words + used, sizeof(request->filter_words) - used, "%s%s %s",
             used ? "; " : "", options[i].name, optarg);
}

int jm_acct_take_option(struct jm_acct_request *request, const char *command,
                        int code)
{
    static const int selector_codes[SELECT_COUNT] = {
        [SELECT_JOB] = 'j',     [SELECT_USER] = 'u',
        [SELECT_ACCOUNT] = 'A', [SELECT_PARTITION] = 'r',
        [SELECT_CLUSTER] = 'M', [SELECT_NAME] = JM_OPTION_NAME,
        [SELECT_STATE] = 's',   [SELECT_NODE] = 'N',
        [SELECT_QOS] = 'q',     [SELECT_WCKEY] = 'W',
    };
    struct jm_error error;

    if (code == 'S')
        request->from_text = optarg;
    else if (code == 'E')
        request->to_text = optarg;
    else if (code == 'T')
        request->filter.truncate = true;
    else if (code == JM_OPTION_ARCHIVE)
        request->directory = optarg;
    for (enum selector selector = 0; selector < SELECT_COUNT; selector++) {
        if (code != selector_codes[selector])
            continue;
        describe_selector(request, code);
        if (job_filter_add(&request->filter, selector, optarg, &error) < 0) {
            jm_command_misused(command, "%s", error.text);
            return -1;
        }
    }
    /* What -a, -D, -L and -X ask of sacct is always so here. */
    return code == '?' ? -1 : 0;
}

static int parse_window(struct jm_acct_request *request, struct jm_error *error)
{
    struct job_filter *filter = &request->filter;
    const char *from = request->from_text, *to = request->to_text;
    time_t now = time(NULL);

    /* No end rather than now, since a node's clock may be ahead. */
    filter->from_time_s = -INFINITY;
    filter->to_time_s = INFINITY;
    if ((from && time_spec_parse(from, now, &filter->from_time_s, error) < 0)
        || (to && time_spec_parse(to, now, &filter->to_time_s, error) < 0))
        return -1;
    if (filter->from_time_s >= filter->to_time_s)
        return jm_fail(error,
                       "the window from %s to %s is empty: give an earlier "
                       "--starttime or a later --endtime",
                       from, to);
    return 0;
}

int jm_acct_check_request(struct jm_acct_request *request,
                          const char *default_from, int argc, char **argv)
{
    struct jm_error error;

    if (!request->from_text && !request->filter.has[SELECT_JOB])
        request->from_text = default_from;
    if (optind < argc)
        jm_fail(&error, "'%s' belongs to no option (jobs are named with -j)",
                argv[optind]);
    else if (parse_window(request, &error) == 0)
        return 0;
    jm_command_misused(argv[0], "%s", error.text);
    return -1;
}

int jm_acct_query(struct jm_acct_request *request,
                  int (*query)(struct database *database, void *context),
                  void *context, struct jm_error *error)
{
    struct archive archive;
    struct index index;
    int result;

    if (!request->directory)
        jm_command_config();
    if (pricing_load(&request->filter.pricing, &jm_site_config()->config.rates,
                     error)
            < 0
        || archive_open(&archive, request->directory, jm_command_warn, error)
               < 0)
        return -1;
    request->is_own_only = !archive.is_owner;
    result = index_open(&index, &archive, INDEX_AS_IT_IS,
                        request->filter.from_time_s, error);
    if (result == 0) {
        result = job_filter_apply(&request->filter, &index.database) < 0
                     ? -1
                     : query(&index.database, context);
        index_close(&index);
    }
    archive_close(&archive);
    return result;
}
