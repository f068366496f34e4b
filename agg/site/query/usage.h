/* The tables of `acct`: the selected jobs, or their sums by group. */
#ifndef AGG_SITE_QUERY_USAGE_H
#define AGG_SITE_QUERY_USAGE_H

#include "agg/site/query/answer.h"

/* A job's id as sacct writes it. */
#define USAGE_JOB_SQL "ifnull(array_job_id || '_' || array_task_id, job_id)"

/* For answer_fill(), of jobs and of their sums. */
#define USAGE_JOB_DOUBT "quality = 'estimated'"
#define USAGE_SUM_DOUBT "max(" USAGE_JOB_DOUBT ")"

/* Starts zeroed. */
struct usage {
    struct answer answer;
    bool is_grouped;
    size_t key_count; /* the first columns are these */
    char brief_format[256];
};

/* Adds the columns that a group has beside its keys. */
void usage_add_sums(struct answer *answer);

/* Sets up the table's columns. `keys` is a list with commas of what to group
 * by, "" for one total, or NULL for jobs. Fails for a user's mistake.
 */
int usage_describe(struct usage *usage, const char *keys,
                   struct jm_error *error);

/* Fills the columns in the bit set, from the views of choice_apply(). */
int usage_fill(struct usage *usage, struct database *database, uint64_t wanted);

#endif
