/* The tables of `acct`: the selected jobs, or their sums by group. */
#ifndef AGG_SITE_QUERY_USAGE_H
#define AGG_SITE_QUERY_USAGE_H

#include "agg/site/query/result_set.h"

/* A job's id as sacct writes it. */
#define USAGE_JOB_SQL "ifnull(array_job_id || '_' || array_task_id, job_id)"
/* Its report's path in the archive, unless that was pruned. */
#define USAGE_REPORT_SQL "CASE WHEN has_report THEN stem || '.h5' END"

/* Follows joules. */
#define USAGE_KWH " / 3.6e6"

/* For result_set_fill(), of jobs and of their sums. */
#define USAGE_JOB_IS_ESTIMATED "quality = 'estimated'"
#define USAGE_SUM_IS_ESTIMATED "max(" USAGE_JOB_IS_ESTIMATED ")"

/* Starts zeroed. */
struct usage {
    struct result_set rows;
    bool is_grouped;
    size_t key_count; /* the first columns are these */
    char brief_format[256];
};

/* Adds the columns that a group has beside its keys. */
void usage_add_sums(struct result_set *rows);

/* Sets up the table's columns. `keys` is a list with commas of what to group
 * by, "" for one total, or NULL for jobs. Fails for a user's mistake.
 */
int usage_describe(struct usage *usage, const char *keys,
                   struct jm_error *error);

/* Fills the columns in the bit set, from the views of job_filter_apply(). */
int usage_fill(struct usage *usage, struct database *database, uint64_t wanted);

#endif
