/* What `acct` and `site` share: sacct's selectors, and the way to the index. */
#ifndef AGG_CLI_SUPPORT_ACCT_REQUEST_H
#define AGG_CLI_SUPPORT_ACCT_REQUEST_H

#include "agg/cli/support/command.h"
#include "agg/site/archive/archive.h"
#include "agg/site/query/job_filter.h"

enum {
    JM_OPTION_ARCHIVE = JM_OPTION_LONG_ONLY,
    JM_OPTION_NAME,
    JM_OPTION_AFTER_ACCT,
};

#define JM_ACCT_LETTERS "aA:DE:j:LM:N:q:r:s:S:Tu:W:X"
/* clang-format off */
#define JM_ACCT_OPTIONS                                                        \
    {"accounts", required_argument, NULL, 'A'},                                \
    {"allclusters", no_argument, NULL, 'L'},                                   \
    {"allocations", no_argument, NULL, 'X'},                                   \
    {"allusers", no_argument, NULL, 'a'},                                      \
    {"archive", required_argument, NULL, JM_OPTION_ARCHIVE},                   \
    {"clusters", required_argument, NULL, 'M'},                                \
    {"duplicates", no_argument, NULL, 'D'},                                    \
    {"endtime", required_argument, NULL, 'E'},                                 \
    {"jobs", required_argument, NULL, 'j'},                                    \
    {"name", required_argument, NULL, JM_OPTION_NAME},                         \
    {"nodelist", required_argument, NULL, 'N'},                                \
    {"partition", required_argument, NULL, 'r'},                               \
    {"qos", required_argument, NULL, 'q'},                                     \
    {"starttime", required_argument, NULL, 'S'},                               \
    {"state", required_argument, NULL, 's'},                                   \
    {"truncate", no_argument, NULL, 'T'},                                      \
    {"uid", required_argument, NULL, 'u'},                                     \
    {"user", required_argument, NULL, 'u'},                                    \
    {"wckeys", required_argument, NULL, 'W'}
/* clang-format on */

/* Lines for --help. */
extern const char jm_acct_selector_help[];

/* Starts zeroed. The caller releases its filter. */
struct jm_acct_request {
    const char *directory;
    const char *from_text;
    const char *to_text;
    struct job_filter filter;
    char filter_words[512]; /* "accounts physics; user bob", cut if too long */
    bool is_own_only;       /* set by jm_acct_query() */
};

/* These return -1 once they have reported a user's mistake. The first takes any
 * code of jm_command_option() that the command has no use for.
 */
int jm_acct_take_option(struct jm_acct_request *request, const char *command,
                        int code);
/* After the options. The window starts at `default_from` unless jobs are named.
 */
int jm_acct_check_request(struct jm_acct_request *request,
                          const char *default_from, int argc, char **argv);

/* Calls `ask` with the index, in which the filter's views are made. */
int jm_acct_query(struct jm_acct_request *request,
                  int (*query)(struct database *database, void *context),
                  void *context, struct jm_error *error);

#endif
