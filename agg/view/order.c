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

int jm_view_sort(struct jm_view *view)
{
    const struct jm_table *table = view->table;
    struct jm_value *keys;

    jm_view_clear(view);
    if (view->key_count == 0 || table->row_count == 0)
        return 0;
    keys = calloc(table->row_count, view->key_count * sizeof(*keys));
    view->order = calloc(table->row_count, sizeof(*view->order));
    if (!keys || !view->order) {
        free(keys);
        jm_view_clear(view);
        return -1;
    }
    for (size_t row = 0; row < table->row_count; row++) {
        struct jm_value values[JM_COLUMNS_MAX];

        table->get_row(table->source, row, values);
        for (size_t i = 0; i < view->key_count; i++)
            keys[row * view->key_count + i] = values[view->keys[i].column];
        view->order[row] = row;
    }
    qsort_r(view->order, table->row_count, sizeof(*view->order), compare_rows,
            &(struct sorting){view, keys});
    free(keys);
    return 0;
}

void jm_view_clear(struct jm_view *view)
{
    free(view->order);
    view->order = NULL;
}

void jm_view_get_row(const struct jm_view *view, size_t position,
                     struct jm_value *values)
{
    view->table->get_row(view->table->source,
                         view->order ? view->order[position] : position,
                         values);
}
