/* The tables of `site`, from the views of job_filter_apply(). */
#ifndef AGG_SITE_QUERY_OVERVIEW_H
#define AGG_SITE_QUERY_OVERVIEW_H

#include "agg/site/query/usage.h"

enum overview_part {
    OVERVIEW_TOTAL,
    OVERVIEW_PERIODS,
    OVERVIEW_ACCOUNTS,
    OVERVIEW_LOSSES,
    OVERVIEW_JOBS,
    OVERVIEW_APPLICATIONS,
    OVERVIEW_USERS,
    OVERVIEW_OVERSIZED,
    OVERVIEW_SLOW_NODES,
    OVERVIEW_HIGH_POWER_NODES,
    OVERVIEW_RECONCILIATION, /* empty unless the caller fills it */
    OVERVIEW_PART_COUNT,
};

/* Starts zeroed, and must not move. Each list has its worst first. */
struct overview {
    struct result_set parts[OVERVIEW_PART_COUNT];
    const char *period; /* "hour", "day" or "month" */
    bool is_own_only;
};

/* What the page says about the choice of its jobs, and where they lead. */
struct overview_scope {
    double from_time_s, to_time_s; /* either may be infinite */
    const char *filters;           /* in words; "" for none */
    json_t *job_pages; /* NULL, or a name or null for each of OVERVIEW_JOBS */
};

/* Their names in JSON. */
extern const char *const overview_names[OVERVIEW_PART_COUNT];

int overview_fill(struct overview *overview, struct database *database);
void overview_release(struct overview *overview);

/* The first two return -1 with errno. */
int overview_write_text(const struct overview *overview, FILE *out);
int overview_write_json(const struct overview *overview, FILE *out);
int overview_save_page(const struct overview *overview,
                       const struct overview_scope *scope, const char *path,
                       struct jm_error *error);

/* What the tables and the metrics share, as SQL. A job is lost if it has an
 * outcome.
 */
#define OVERVIEW_OUTCOME                                                       \
    "CASE WHEN hung THEN 'hung' WHEN state = 'FAILED' THEN 'failed'"           \
    " WHEN state = 'TIMEOUT' THEN 'timed out'"                                 \
    " WHEN state = 'OUT_OF_MEMORY' THEN 'out of memory'"                       \
    " WHEN state = 'NODE_FAIL' THEN 'node failure' END"
/* A job's findings blame a node if all its ranks were slow, or if a straggler
 * made the node as a whole slow.
 */
#define OVERVIEW_IS_BLAMED                                                     \
    "(blamed_by = 'slow_node' OR blamed_by = 'straggler' AND compute_ratio "   \
    ">= 1.1)"
#define OVERVIEW_BLAMING_JOBS "total(" OVERVIEW_IS_BLAMED ")"
#define OVERVIEW_SLOW_JOBS                                                     \
    "total(compute_ratio >= 1.1 OR " OVERVIEW_IS_BLAMED ")"
/* These follow FROM. A node is listed only if it stands out in several jobs,
 * since one job may be slow by its own fault.
 */
#define OVERVIEW_OF_SLOW_NODES                                                 \
    "node_usage WHERE ifnull(compute_ratio, blamed_by) IS NOT NULL GROUP BY "  \
    "cluster, node"                                                            \
    " HAVING " OVERVIEW_BLAMING_JOBS " >= 2 OR " OVERVIEW_SLOW_JOBS            \
    " >= max(2, count(*) / 3.0)"
#define OVERVIEW_OF_HIGH_POWER_NODES                                           \
    "node_usage WHERE power_ratio IS NOT NULL GROUP BY cluster, node"          \
    " HAVING count(*) >= 2 AND avg(power_ratio) >= 1.05"

#endif
