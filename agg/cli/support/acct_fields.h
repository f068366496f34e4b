/* sacct's names for the columns of `acct`, and its parsable output. */
#ifndef AGG_CLI_SUPPORT_ACCT_FIELDS_H
#define AGG_CLI_SUPPORT_ACCT_FIELDS_H

#include "agg/view/view.h"

/* Starts zeroed but for the last two. */
struct jm_acct_fields {
    const char *headings[JM_COLUMNS_MAX]; /* sacct's, where it names a field */
    const char *delimiter;
    bool ends_with_delimiter;
};

/* As jm_view_choose_columns() and jm_view_choose_keys(). */
int jm_acct_choose_columns(struct jm_view *view, struct jm_acct_fields *fields,
                           const char *format, struct jm_error *error);
int jm_acct_choose_keys(struct jm_view *view, const char *keys,
                        struct jm_error *error);

/* Returns -1 with errno. */
int jm_acct_write_parsable(const struct jm_view *view,
                           const struct jm_acct_fields *fields, FILE *out);

#endif
