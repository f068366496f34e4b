/* A first pass finds the widths, so that no row need be kept. libsmartcols took
 * 15 us a row, which is over a second for a month of a large site's jobs.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "agg/view/text.h"
#include "agg/view/view.h"

#define GAP_WIDTH 2

struct cell {
    const char *text;
    size_t width;
    struct jm_formatted formatted;
    char *allocated;
};

/* The caller frees cell->allocated. */
static int make_cell(struct cell *cell, const struct jm_field *field,
                     enum jm_kind kind, struct jm_value value)
{
    if (!value.text)
        cell->formatted = jm_value_format(kind, value);
    cell->text = value.text ? value.text : cell->formatted.text;
    cell->width = jm_text_plain_length(cell->text);
    cell->allocated = NULL;
    if (!cell->text[cell->width]
        && (!field->width || cell->width <= field->width))
        return 0;
    cell->text = cell->allocated = jm_text_harmless(cell->text);
    if (!cell->allocated)
        return -1;
    if (field->width)
        jm_text_cut(cell->allocated, field->width);
    cell->width = jm_text_width(cell->text);
    return 0;
}

static void write_spaces(size_t count, FILE *out)
{
    while (count-- > 0)
        putc_unlocked(' ', out);
}

/* Without `out`, only widens `widths` to fit the row. */
static int pass_row(const struct jm_view *view, const struct jm_value *values,
                    size_t *widths, FILE *out)
{
    size_t spaces = 0;

    for (size_t i = 0; i < view->field_count; i++) {
        const struct jm_field *field = &view->fields[i];
        struct cell cell;

        if (make_cell(&cell, field, view->table->columns[field->column].kind,
                      values[field->column])
            < 0)
            return -1;
        if (cell.width > widths[i])
            widths[i] = cell.width;
        if (out) {
            size_t padding = widths[i] - cell.width;

            write_spaces(spaces + (field->left_aligned ? 0 : padding), out);
            fputs(cell.text, out);
            spaces = GAP_WIDTH + (field->left_aligned ? padding : 0);
        }
        free(cell.allocated);
    }
    return 0;
}

static int pass_headings(const struct jm_view *view, size_t *widths, FILE *out)
{
    struct jm_formatted headings[JM_COLUMNS_MAX];
    struct jm_value values[JM_COLUMNS_MAX];

    /* Cells carry their own units, so headings drop theirs. */
    for (size_t i = 0; i < view->field_count; i++) {
        size_t index = view->fields[i].column;
        const struct jm_column *column = &view->table->columns[index];

        snprintf(headings[i].text, sizeof(headings[i].text), "%.*s",
                 (int)jm_column_stem_length(column), column->name);
        for (char *letter = headings[i].text; *letter; letter++)
            *letter = (char)toupper((unsigned char)*letter);
        values[index] = jm_string(headings[i].text);
    }
    return pass_row(view, values, widths, out);
}

static int pass_rows(const struct jm_view *view, size_t *widths, FILE *out)
{
    for (size_t row = 0; row < jm_view_row_count(view); row++) {
        struct jm_value values[JM_COLUMNS_MAX];

        jm_view_get_row(view, row, values);
        if (pass_row(view, values, widths, out) < 0
            || (out && (putc('\n', out) == EOF || ferror(out))))
            return -1;
    }
    return 0;
}

int jm_view_write_text(const struct jm_view *view, FILE *out)
{
    size_t widths[JM_COLUMNS_MAX] = {0};
    bool bold = jm_text_may_colour(out);

    if (jm_view_row_count(view) == 0)
        return 0;
    for (size_t i = 0; i < view->field_count; i++)
        widths[i] = view->fields[i].width;
    if (pass_headings(view, widths, NULL) < 0
        || pass_rows(view, widths, NULL) < 0)
        return -1;
    if (view->no_heading)
        return pass_rows(view, widths, out);
    fputs(bold ? JM_TEXT_BOLD : "", out);
    if (pass_headings(view, widths, out) < 0)
        return -1;
    fputs(bold ? JM_TEXT_PLAIN "\n" : "\n", out);
    return pass_rows(view, widths, out);
}
