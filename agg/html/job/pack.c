/* Packs tables and series, so that 10,000 ranks fit a page that can be mailed.
 * data.js unpacks them.
 */
#include "agg/html/job/data.h"

static bool has_only_estimates(const json_t *cells)
{
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *cell = json_array_get(cells, i);

        if (!json_is_object(cell) && !json_is_null(cell))
            return false;
    }
    return true;
}

/* A run of equal cells becomes [cell, count]. If all are estimates, the column
 * says so once.
 */
json_t *page_pack_cells(json_t *cells)
{
    bool is_estimate = has_only_estimates(cells);
    size_t count = json_array_size(cells);
    json_t *runs = cells ? json_array() : NULL;

    for (size_t first = 0, end = 1; first < count; first = end++) {
        json_t *cell = json_array_get(cells, first);

        while (json_equal(cell, json_array_get(cells, end)))
            end++;
        if (is_estimate && json_is_object(cell))
            cell = json_object_get(cell, "about");
        runs = html_append(runs, end - first > 1 ? json_pack(
                                     "[OI]", cell, (json_int_t)(end - first))
                                                 : json_incref(cell));
    }
    json_decref(cells);
    return json_pack("{sb so}", "isEstimate", is_estimate, "runs", runs);
}

static json_t *pack_column(const json_t *rows, const char *key)
{
    json_t *cells = json_array();

    for (size_t row = 0; row < json_array_size(rows); row++) {
        json_t *cell = json_object_get(json_array_get(rows, row), key);

        cells = html_append(cells, cell ? json_incref(cell) : json_null());
    }
    return page_pack_cells(cells);
}

json_t *page_pack_rows(json_t *rows)
{
    json_t *columns = rows ? json_object() : NULL;

    for (size_t row = 0; row < json_array_size(rows); row++) {
        json_t *record = json_array_get(rows, row), *cell;
        const char *key;

        json_object_foreach(record, key, cell)
        {
            if (columns && !json_object_get(columns, key))
                columns = html_put(columns, key, pack_column(rows, key));
        }
    }
    json_decref(rows);
    return columns;
}
