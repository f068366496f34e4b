/* Which jobs a command is about, by sacct's selectors. */
#ifndef AGG_SITE_QUERY_JOB_FILTER_H
#define AGG_SITE_QUERY_JOB_FILTER_H

#include "agg/site/query/pricing.h"
#include "common/array.h"

/* The most names that one list may expand to. */
#define JOB_FILTER_NAMES_MAX 200000

enum selector {
    SELECT_JOB,
    SELECT_USER,
    SELECT_ACCOUNT,
    SELECT_PARTITION,
    SELECT_CLUSTER,
    SELECT_NAME,
    SELECT_STATE,
    SELECT_NODE,
    SELECT_QOS,
    SELECT_WCKEY,
    SELECT_COUNT,
};

/* A job is selected if it ran at some time in the window and, for each selector
 * that has values, matches one. Starts zeroed but for the window.
 */
struct job_filter {
    double from_time_s; /* either may be infinite */
    double to_time_s;
    bool truncate; /* count only the part of a job that lies in the window */
    bool has[SELECT_COUNT];
    struct array terms;
    struct pricing pricing;
};

/* Adds the values of a list with commas. Fails for a user's mistake. */
int job_filter_add(struct job_filter *filter, enum selector selector,
                   const char *list, struct jm_error *error);
void job_filter_release(struct job_filter *filter);

/* Whether it selects by more than the window and the cluster. */
bool job_filter_is_narrow(const struct job_filter *filter);

/* Writes the selectors in words, such as "account=physics user=alice,bob". */
void job_filter_describe(const struct job_filter *filter, FILE *out);

/* Makes two views, whose rows have the columns of `jobs` and these, which are
 * cut to the window if the filter says so:
 *
 *   from_s, to_s, used_s   when the job ran, and for how long
 *   share                  the part of the job that this is
 *   used_j, quality        its energy: measured, estimated or missing
 *   node_hours, core_hours, gpu_hours
 *   used_cost, used_currency, used_co2_kg
 *   energy_part            the part of the job's energy
 *   node_share             the part of its node-hours
 *
 * `usage` has a row for each job. `node_usage` has one for each selected node
 * of each job, and also node, compute_ratio, power_ratio and blamed_by.
 */
int job_filter_apply(struct job_filter *filter, struct database *database);

#endif
