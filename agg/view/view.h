/* A choice of a table's columns and an order for its rows, and the forms that
 * it can be written in.
 */
#ifndef AGG_VIEW_VIEW_H
#define AGG_VIEW_VIEW_H

#include <stdio.h>

#include "agg/view/table.h"
#include "jm/error.h"

#define JM_FIELD_WIDTH_MAX 1000

struct jm_field {
    size_t column;
    size_t width; /* of text; 0 to fit the widest cell */
    bool left_aligned;
};

struct jm_sort_key {
    size_t column;
    bool descending;
};

/* Starts zeroed but for its table, whose rows need not exist until
 * jm_view_sort().
 */
struct jm_view {
    const struct jm_table *table;
    struct jm_field fields[JM_COLUMNS_MAX];
    size_t field_count;
    struct jm_sort_key keys[JM_COLUMNS_MAX];
    size_t key_count;
    /* Optional: which rows to show, and how many of them at most. */
    bool (*keep)(const void *context, const struct jm_value *values);
    const void *keep_context;
    size_t limit;
    bool no_heading; /* in text and CSV */

    size_t *order; /* NULL for all rows, in the table's own order */
    size_t order_count;
};

/* Both take a list with commas, in any letter case and with any spaces, whose
 * names may lack their unit suffix. `format` is "NAME[%[-]WIDTH],..." or "all",
 * and `keys` is "[+|-]NAME,...". They return -1 for a user's mistake.
 */
int jm_view_choose_columns(struct jm_view *view, const char *format,
                           struct jm_error *error);
int jm_view_choose_keys(struct jm_view *view, const char *keys,
                        struct jm_error *error);

/* Picks and orders the rows: stably, with missing values last in either
 * direction, and "n2" before "n10". Returns -1 if memory ran out.
 */
int jm_view_sort(struct jm_view *view);

/* Frees what jm_view_sort() made. */
void jm_view_clear(struct jm_view *view);

size_t jm_view_row_count(const struct jm_view *view);
/* The table's row that is shown at `position`. */
size_t jm_view_row_at(const struct jm_view *view, size_t position);

/* Sets one value per column of the table, for the row at `position`. */
void jm_view_get_row(const struct jm_view *view, size_t position,
                     struct jm_value *values);

/* The length of the column's name without its unit suffix. */
size_t jm_column_stem_length(const struct jm_column *column);

/* These stream, stop at the first failed write, and return -1 with errno. */
int jm_view_write_text(const struct jm_view *view, FILE *out);
int jm_view_write_csv(const struct jm_view *view, FILE *out);
int jm_view_write_json(const struct jm_view *view, FILE *out);
/* Writes the first row alone, as one object. */
int jm_view_write_json_object(const struct jm_view *view, FILE *out);

#endif
