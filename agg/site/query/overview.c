#include "agg/site/query/overview.h"

#include "agg/site/query/periods.h"

#define TOP " LIMIT 100"
#define WASTEFUL                                                               \
    " HAVING ifnull(sum(wasted_j), sum(wasted_core_hours)) > 0"                \
    " ORDER BY sum(wasted_j * share) DESC,"                                    \
    " sum(wasted_core_hours * share) DESC" TOP
/* Of a job's findings, the one that could save most. */
#define FINDING(column, job)                                                   \
    "(SELECT " column " FROM findings f WHERE f.job = " job                    \
    " ORDER BY f.wasted_j DESC, f.rowid)"

struct query {
    const struct result_column *keys;
    size_t key_count;
    bool has_sums;
    const char *is_estimated_sql;
    const char *from;
};

const char *const overview_names[OVERVIEW_PART_COUNT] = {
    [OVERVIEW_TOTAL] = "total",
    [OVERVIEW_PERIODS] = "periods",
    [OVERVIEW_ACCOUNTS] = "accounts",
    [OVERVIEW_LOSSES] = "losses",
    [OVERVIEW_JOBS] = "jobs",
    [OVERVIEW_APPLICATIONS] = "applications",
    [OVERVIEW_USERS] = "users",
    [OVERVIEW_OVERSIZED] = "oversized",
    [OVERVIEW_SLOW_NODES] = "slow_nodes",
    [OVERVIEW_HIGH_POWER_NODES] = "hungry_nodes",
    [OVERVIEW_RECONCILIATION] = "reconciliation",
};

static const struct result_column total[] = {
    EXACT(start_time_s, TIME, "min(from_s)"),
    EXACT(end_time_s, TIME, "max(to_s)"),
    EXACT(clusters, TEXT, "group_concat(DISTINCT cluster)"),
};

static const struct result_column accounts[] = {STORED(account, TEXT)};
static const struct result_column losses[] = {
    EXACT(outcome, TEXT, OVERVIEW_OUTCOME),
};
static const struct result_column users[] = {
    EXACT(user, TEXT, "ifnull(user, uid)"),
};

static const struct result_column jobs[] = {
    EXACT(job, TEXT, USAGE_JOB_SQL),
    STORED(cluster, TEXT),
    EXACT(user, TEXT, "ifnull(user, uid)"),
    STORED(account, TEXT),
    STORED(application, TEXT),
    STORED(state, TEXT),
    STORED(start_time_s, TIME),
    EXACT(report, TEXT, USAGE_REPORT_SQL),
    STORED(energy_partial, FLAG),
    OF_ENERGY(energy_j, JOULES, "used_j"),
    ESTIMATE(wasted_j, JOULES, "wasted_j * energy_part"),
    ESTIMATE(wasted_core_hours, NUMBER, "wasted_core_hours * share"),
    EXACT(rule, TEXT, FINDING("rule", "id")),
    EXACT(message, TEXT, FINDING("message", "id")),
    EXACT(action, TEXT, FINDING("\"action\"", "id")),
    OF_ENERGY(energy_kwh, NUMBER, "used_j" USAGE_KWH),
    ESTIMATE(wasted_kwh, NUMBER, "wasted_j * energy_part" USAGE_KWH),
};

/* An application's rule is the one that most often heads its jobs' findings.
 * The words are those of the worst job with that rule.
 */
static const struct result_column applications[] = {
    STORED(application, TEXT),
    EXACT(rule, TEXT, FINDING("rule", "worst")),
    EXACT(rule_jobs, INTEGER, "max(rule_jobs)"),
    EXACT(message, TEXT, FINDING("message", "worst")),
    EXACT(action, TEXT, FINDING("\"action\"", "worst")),
};

#define UNUSED_GIB_HOURS                                                       \
    "sum(max(memory_request_bytes - memory_peak_bytes, 0) * node_hours)"       \
    " / 1073741824"

/* The shares are the highest of any of the jobs. */
static const struct result_column oversized[] = {
    EXACT(user, TEXT, "ifnull(user, uid)"),
    STORED(application, TEXT),
    EXACT(jobs, INTEGER, "count(*)"),
    EXACT(memory_used, SHARE, "max(memory_peak_bytes / memory_request_bytes)"),
    EXACT(time_used, SHARE, "max(elapsed_s / time_limit_s)"),
    EXACT(unused_gib_hours, NUMBER, UNUSED_GIB_HOURS),
};

static const struct result_column slow_nodes[] = {
    STORED(node, TEXT),
    STORED(cluster, TEXT),
    EXACT(jobs, INTEGER, "count(*)"),
    EXACT(slow_jobs, INTEGER, OVERVIEW_SLOW_JOBS),
    EXACT(blaming_jobs, INTEGER, OVERVIEW_BLAMING_JOBS),
    EXACT(extra_compute, SHARE, "avg(compute_ratio) - 1"),
};

static const struct result_column hungry_nodes[] = {
    STORED(node, TEXT),
    STORED(cluster, TEXT),
    EXACT(jobs, INTEGER, "count(*)"),
    EXACT(extra_power, SHARE, "avg(power_ratio) - 1"),
    ESTIMATE(extra_energy_j, JOULES, "sum(used_j * (1 - 1 / power_ratio))"),
    ESTIMATE(extra_kwh, NUMBER,
             "sum(used_j * (1 - 1 / power_ratio))" USAGE_KWH),
};

#define KEYS(columns) columns, JM_COUNT(columns)
#define SUMS true, USAGE_SUM_IS_ESTIMATED

static const struct query queries[OVERVIEW_PART_COUNT] = {
    [OVERVIEW_TOTAL] = {KEYS(total), SUMS, "usage"},
    [OVERVIEW_ACCOUNTS] = {KEYS(accounts), SUMS,
                           "usage GROUP BY account"
                           " ORDER BY sum(used_j) DESC, sum(node_hours) DESC"},
    [OVERVIEW_LOSSES] = {KEYS(losses), SUMS,
                         "usage WHERE " OVERVIEW_OUTCOME " IS NOT NULL"
                         " GROUP BY " OVERVIEW_OUTCOME
                         " ORDER BY sum(used_j) DESC, sum(node_hours) DESC"},
    [OVERVIEW_JOBS] = {KEYS(jobs), false, USAGE_JOB_IS_ESTIMATED,
                       "usage WHERE ifnull(wasted_j, wasted_core_hours) > 0"
                       " ORDER BY wasted_j * share DESC,"
                       " wasted_core_hours * share DESC" TOP},
    [OVERVIEW_APPLICATIONS] =
        {KEYS(applications), SUMS,
         "(SELECT *, first_value(id) OVER (PARTITION BY"
         " application ORDER BY rule_jobs DESC, wasted_j DESC,"
         " wasted_core_hours DESC) worst"
         " FROM (SELECT *, count(first_rule) OVER (PARTITION BY application, "
         "first_rule) rule_jobs"
         " FROM (SELECT *, " FINDING("rule",
                                     "id") " first_rule FROM usage)))"
                                           " GROUP BY application" WASTEFUL},
    [OVERVIEW_USERS] = {KEYS(users), SUMS,
                        "usage GROUP BY ifnull(user, uid)" WASTEFUL},
    [OVERVIEW_OVERSIZED] = {KEYS(oversized), false, "0",
                            "usage WHERE id IN (SELECT f.job FROM findings f"
                            " WHERE rule = 'oversized_request')"
                            " GROUP BY ifnull(user, uid), application"
                            " ORDER BY " UNUSED_GIB_HOURS " DESC,"
                            " sum(nodes * time_limit_s) DESC" TOP},
    [OVERVIEW_SLOW_NODES] = {KEYS(slow_nodes), false, "0",
                             OVERVIEW_OF_SLOW_NODES
                             " ORDER BY " OVERVIEW_BLAMING_JOBS
                             " DESC, avg(compute_ratio) DESC" TOP},
    [OVERVIEW_HIGH_POWER_NODES] = {KEYS(hungry_nodes), false, "0",
                                   OVERVIEW_OF_HIGH_POWER_NODES
                                   " ORDER BY avg(power_ratio) DESC" TOP},
};

int overview_fill(struct overview *overview, struct database *database)
{
    const struct result_set *sum = &overview->parts[OVERVIEW_TOTAL];

    for (int part = 0; part < OVERVIEW_PART_COUNT; part++) {
        const struct query *query = &queries[part];
        struct result_set *rows = &overview->parts[part];

        if (!query->from)
            continue;
        result_set_add_columns(rows, query->keys, query->key_count);
        if (query->has_sums)
            usage_add_sums(rows);
        if (result_set_fill(rows, database, RESULT_ALL_COLUMNS,
                            query->is_estimated_sql, query->from)
            < 0)
            return -1;
    }
    return periods_fill(&overview->parts[OVERVIEW_PERIODS], database,
                        result_set_cell(sum, 0, "start_time_s").number,
                        result_set_cell(sum, 0, "end_time_s").number,
                        &overview->period);
}

void overview_release(struct overview *overview)
{
    for (int part = 0; part < OVERVIEW_PART_COUNT; part++)
        result_set_release(&overview->parts[part]);
}
