/* A bill that can be sent: sums by group, their total, and the terms under
 * which they were made.
 */
#ifndef AGG_SITE_QUERY_STATEMENT_H
#define AGG_SITE_QUERY_STATEMENT_H

#include "agg/site/query/job_filter.h"
#include "agg/site/query/usage.h"
#include "agg/view/view.h"

#define STATEMENT_TERM_BYTES 2048

enum statement_term {
    TERM_FROM,
    TERM_TO,
    TERM_TIME_ZONE,
    TERM_FILTERS,
    TERM_POLICY,
    TERM_TARIFF,
    TERM_GRID_INTENSITY,
    TERM_PUE,
    TERM_REMARKS,
    TERM_COUNT,
};

/* Starts zeroed, and must not move. */
struct statement {
    struct usage groups;
    struct usage total;
    char terms[TERM_COUNT][STATEMENT_TERM_BYTES]; /* untrusted; may be empty */
    /* The groups and then the total. Each row ends with the terms, so that a
     * CSV file states them and is still one table.
     */
    struct jm_table table;
    struct jm_column columns[JM_COLUMNS_MAX];
    struct jm_view figures; /* those of the groups' columns that it has */
};

/* For people, by enum statement_term. */
extern const char *const statement_labels[TERM_COUNT];

/* `keys` is as for usage_describe(). Fails for a user's mistake. */
int statement_describe(struct statement *statement, const char *keys,
                       struct jm_error *error);

/* From the views of job_filter_apply(). The window must have both ends. */
int statement_fill(struct statement *statement, const struct job_filter *filter,
                   bool is_own_only, struct database *database);
void statement_release(struct statement *statement);

/* These return -1 with errno. The page has no script and needs no network. */
int statement_write_text(const struct statement *statement, FILE *out);
int statement_write_csv(const struct statement *statement, FILE *out);
int statement_write_page(const void *context, FILE *out);

/* How many of the first columns the text and the page show. */
size_t statement_shown_count(const struct statement *statement);

/* A cell as the text and the page show it: in full, with fixed decimals. */
struct jm_formatted statement_spell(const struct jm_column *column,
                                    struct jm_value value);

#endif
