/* The data of a job's page, whose types are in data.js. Its size has a limit
 * that no job passes: ranks are put in bins, and lists keep their extremes.
 */
#ifndef AGG_HTML_JOB_DATA_H
#define AGG_HTML_JOB_DATA_H

#include "agg/findings/findings.h"
#include "agg/html/page.h"
#include "agg/view/cells.h"

#define PAGE_GROUPS_MAX 3
#define PAGE_FINDINGS_MAX 50

/* Ranks that can be compared: a world, or a step's tasks without MPI. */
struct page_group {
    int32_t first_row; /* of its lowest rank */
    int64_t size;      /* with the ranks that left no data */
};

struct page {
    const struct jm_source *source;
    const struct diagnosis *diagnosis;
    const struct report_meter *meters;
    struct page_group groups[PAGE_GROUPS_MAX]; /* those that took most time */
    int group_count;
    int *group_of; /* for each rank's row; JM_NONE if its group is not shown */
    struct jm_error *error; /* says "no memory" until a read fails */
};

/* Where a figure's ranks lie. It starts zeroed. */
struct page_spread {
    size_t count;
    double sum, low, high;
    const struct report_rank *lowest, *highest;
};

struct page_field {
    const char *name;
    struct jm_value value;
};

/* An object of {"name", value} pairs, without those that are missing. */
#define PAGE_RECORD(...)                                                       \
    page_record((const struct page_field[]){__VA_ARGS__, {0}})
json_t *page_record(const struct page_field *fields);

/* html_text() of a name's first bytes. */
json_t *page_name(const char *untrusted);

/* The name that kit/units.js has for a kind. */
const char *page_kind_name(enum jm_kind kind);

size_t page_count(const struct page *page, enum report_table table);

/* Shows a table's rows to `visit` in order, holding only a few at a time. */
int page_scan(const struct page *page, enum report_table table,
              void (*visit)(void *context, const void *row), void *context);

/* Marks the `limit` rows with the highest `measure`, or with a `sign` of -1 the
 * lowest. Rows for which it is missing come last.
 */
int page_pick(const void *context, size_t row_count,
              double (*measure)(const void *context, size_t row), int sign,
              size_t limit, bool *picked);

/* Ignores a missing `value`. */
void page_spread_add(struct page_spread *spread, const struct report_rank *rank,
                     double value);

/* How many ranks share a bin if the group has at most `bin_limit` bins. */
int64_t page_bin_width(const struct page_group *group, int64_t bin_limit);

/* Sets the groups. The caller frees `group_of`. */
int page_find_groups(struct page *page);

/* These return NULL on failure. */
json_t *page_bandwidth(const struct page *page, int group);
json_t *page_bands(const struct page *page);
json_t *page_charts(void);
json_t *page_heat_map(const struct page *page, int group);
json_t *page_meters(const struct page *page);
json_t *page_message_sizes(const struct page *page);
json_t *page_peers(const struct page *page, int group);
json_t *page_tables(const struct page *page);
json_t *page_timeline(const struct page *page);

#endif
