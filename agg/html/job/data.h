/* The data of a job's page, whose types are in data.js. Its size has a limit
 * that no job passes: ranks are put in bins, and lists keep their extremes.
 */
#ifndef AGG_HTML_JOB_DATA_H
#define AGG_HTML_JOB_DATA_H

#include "agg/findings/findings.h"
#include "agg/html/page.h"
#include "agg/view/cells.h"

#define PAGE_GROUPS_MAX 3
/* Up to this many ranks or nodes, all have a row. It leaves room for the tasks
 * of small steps beside 10,000 ranks.
 */
#define PAGE_RANKS_MAX 10240

/* Ranks that can be compared: a world, or a step's tasks without MPI. */
struct page_group {
    int32_t first_row; /* of its lowest rank */
    int64_t size;      /* with the ranks that left no data */
};

/* Where a figure's ranks lie. It starts zeroed. */
struct page_spread {
    size_t count;
    double sum, low, high;
    const struct report_rank *lowest, *highest;
};

/* Of a node's ranks in the first group. */
struct page_node {
    struct page_spread compute_s, mpi_s;
};

struct page {
    const struct jm_source *source;
    const struct diagnosis *diagnosis;
    const struct report_meter *meters;
    struct page_group groups[PAGE_GROUPS_MAX]; /* those that took most time */
    int group_count;
    int *group_of; /* for each rank's row; JM_NONE if its group is not shown */
    struct page_node *nodes;
    /* For each row: a finding or a chart names it, so its table must keep it.
     */
    bool *is_named_rank;
    bool *is_named_node;
    struct jm_error *error; /* says "no memory" until a read fails */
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

/* Notes that the page names `rank`, which may be NULL, and its node. */
void page_name_rank(const struct page *page, const struct report_rank *rank);

/* These take an array over, and return it in less room: of values as one
 * column, and of records as their columns by name.
 */
json_t *page_pack_cells(json_t *cells);
json_t *page_pack_rows(json_t *rows);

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

/* Sets the groups, and fills `group_of` and `nodes`. */
int page_find_groups(struct page *page);

/* These return NULL on failure. */
json_t *page_bandwidth(const struct page *page, int group);
json_t *page_charts(void);
json_t *page_findings(const struct page *page);
json_t *page_heat_map(const struct page *page, int group);
json_t *page_lanes(const struct page *page);
json_t *page_meters(const struct page *page);
json_t *page_message_sizes(const struct page *page);
json_t *page_peers(const struct page *page, int group);
json_t *page_rooflines(const struct page *page);
json_t *page_samples(const struct page *page);
json_t *page_thread(const struct page *page, const void *stored);
json_t *page_timeline(const struct page *page);
json_t *page_uneven_threads(const struct page *page);
/* This one comes last, when all that is named is known. */
json_t *page_tables(const struct page *page);

#endif
