/* The order of a view's rows. */
#include <stdlib.h>
#include <string.h>

#include "agg/view/view.h"

struct sorting {
    const struct jm_view *view;
    const struct jm_value *keys; /* view->key_count for each row */
};

static int compare_values(struct jm_value a, struct jm_value b, bool descending)
{
    int sign;

    if (jm_value_is_missing(a) || jm_value_is_missing(b))
        return jm_value_is_missing(a) - jm_value_is_missing(b);
    if (isfinite(a.number) && isfinite(b.number))
        sign = (a.number > b.number) - (a.number < b.number);
    else if (isfinite(a.number) || isfinite(b.number))
        sign = isfinite(a.number) ? -1 : 1;
    else
        sign = a.text == b.text ? 0 : strverscmp(a.text, b.text);
    return descending ? -sign : sign;
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct sorting *sorting = context;
    size_t key_count = sorting->view->key_count;
    size_t a = *(const size_t *)left;
    size_t b = *(const size_t *)right;

    for (size_t i = 0; i < key_count; i++) {
        int sign = compare_values(sorting->keys[a * key_count + i],
                                  sorting->keys[b * key_count + i],
                                  sorting->view->keys[i].descending);

        if (sign)
            return sign;
    }
    return (a > b) - (a < b);
}

/* Fills the order with the rows that are kept, and `keys` with theirs. */
static void pick_rows(struct jm_view *view, struct jm_value *keys)
{
    const struct jm_table *table = view->table;

    view->order_count = 0;
    for (size_t row = 0; row < table->row_count; row++) {
        struct jm_value values[JM_COLUMNS_MAX];

        table->get_row(table->source, row, values);
        if (view->keep && !view->keep(view->keep_context, values))
            continue;
        for (size_t i = 0; i < view->key_count; i++)
            keys[row * view->key_count + i] = values[view->keys[i].column];
        view->order[view->order_count++] = row;
    }
}

/* Most reports already are in the order that is asked for. */
static bool is_sorted(struct sorting *sorting)
{
    const struct jm_view *view = sorting->view;

    for (size_t i = 1; i < view->order_count; i++)
        if (compare_rows(&view->order[i - 1], &view->order[i], sorting) > 0)
            return false;
    return true;
}

int jm_view_sort(struct jm_view *view)
{
    size_t row_count = view->table->row_count;
    struct sorting sorting = {.view = view};
    struct jm_value *keys;

    jm_view_clear(view);
    if ((view->key_count == 0 && !view->keep) || row_count == 0)
        return 0;
    keys = calloc(row_count * view->key_count + 1, sizeof(*keys));
    view->order = calloc(row_count, sizeof(*view->order));
    if (!keys || !view->order) {
        free(keys);
        jm_view_clear(view);
        return -1;
    }
    pick_rows(view, keys);
    sorting.keys = keys;
    if (!is_sorted(&sorting))
        qsort_r(view->order, view->order_count, sizeof(*view->order),
                compare_rows, &sorting);
    free(keys);
    return 0;
}

size_t jm_view_row_count(const struct jm_view *view)
{
    size_t count = view->order ? view->order_count : view->table->row_count;

    return view->limit && view->limit < count ? view->limit : count;
}

size_t jm_view_row_at(const struct jm_view *view, size_t position)
{
    return view->order ? view->order[position] : position;
}

void jm_view_clear(struct jm_view *view)
{
    free(view->order);
    view->order = NULL;
}

void jm_view_get_row(const struct jm_view *view, size_t position,
                     struct jm_value *values)
{
    view->table->get_row(view->table->source, jm_view_row_at(view, position),
                         values);
}
