/* Which of the report's tables the page has, and what it says of their rows. */
#ifndef AGG_HTML_JOB_ROWS_H
#define AGG_HTML_JOB_ROWS_H

#include "agg/html/job/data.h"

struct page_table {
    const char *name;
    enum report_table table;
    /* Gives the fields beside the columns that have a label in the schema. */
    json_t *(*describe)(const struct page *page, const void *stored);
    size_t row_limit;
    /* Past the limit, the table keeps the rows that are highest in this column,
     * or its first rows if it has no such column. Without a weight, it keeps
     * the rows that the page names, and both ends of each column with a label.
     */
    const char *weight;
};

/* The last has no name. */
extern const struct page_table page_table_specs[];

#endif
