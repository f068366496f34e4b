/* libsmartcols keeps all that it lays out, so a first pass finds the widths and
 * the rows then go through it in batches.
 */
#include <ctype.h>
#include <libsmartcols.h>
#include <stdlib.h>
#include <string.h>

#include "agg/view/text.h"
#include "agg/view/view.h"

#define BATCH_ROWS 1024

/* Returns text for the caller to free, or NULL. */
static char *make_cell(const struct jm_view *view, const struct jm_field *field,
                       const struct jm_value *values)
{
    struct jm_value value = values[field->column];
    enum jm_kind kind = view->table->columns[field->column].kind;
    char *cell = value.text ? jm_text_harmless(value.text)
                            : strdup(jm_value_spell(kind, value).text);

    if (cell && field->width)
        jm_text_cut(cell, field->width);
    return cell;
}

/* Cells carry their own units, so headings drop theirs. */
static char *make_heading(const struct jm_view *view,
                          const struct jm_field *field)
{
    const struct jm_column *column = &view->table->columns[field->column];
    char *heading = strndup(column->name, jm_column_stem_length(column));

    if (!heading)
        return NULL;
    for (char *letter = heading; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    if (field->width)
        jm_text_cut(heading, field->width);
    return heading;
}

/* Frees `cell`. Returns -1 if it is NULL. */
static int widen_to(size_t *width, char *cell)
{
    size_t cell_width;

    if (!cell)
        return -1;
    cell_width = jm_text_width(cell);
    if (cell_width > *width)
        *width = cell_width;
    free(cell);
    return 0;
}

static int measure(const struct jm_view *view, size_t *widths)
{
    for (size_t i = 0; i < view->field_count; i++) {
        widths[i] = view->fields[i].width;
        if (widen_to(&widths[i], make_heading(view, &view->fields[i])) < 0)
            return -1;
    }
    for (size_t row = 0; row < view->table->row_count; row++) {
        struct jm_value values[JM_COLUMNS_MAX];

        view->table->get_row(view->table->source, row, values);
        for (size_t i = 0; i < view->field_count; i++) {
            if (widen_to(&widths[i], make_cell(view, &view->fields[i], values))
                < 0)
                return -1;
        }
    }
    return 0;
}

static int add_columns(const struct jm_view *view, struct libscols_table *page)
{
    for (size_t i = 0; i < view->field_count; i++) {
        const struct jm_field *field = &view->fields[i];
        char *heading = make_heading(view, field);
        struct libscols_column *column;

        if (!heading)
            return -1;
        column = scols_table_new_column(
            page, heading, 0, field->left_aligned ? 0 : SCOLS_FL_RIGHT);
        free(heading);
        if (!column
            || scols_cell_set_color(scols_column_get_header(column),
                                    JM_TEXT_BOLD)
                   < 0)
            return -1;
    }
    return 0;
}

/* Frees `cell`, and returns a new one or NULL. */
static char *pad(char *cell, size_t width, bool left_aligned)
{
    int spaces = (int)(width - jm_text_width(cell));
    char *padded;

    if (asprintf(&padded, "%*s%s%*s", left_aligned ? 0 : spaces, "", cell,
                 left_aligned ? spaces : 0, "")
        < 0)
        padded = NULL;
    free(cell);
    return padded;
}

/* The first line of a batch is padded, which gives all batches the same widths:
 * libsmartcols takes a width that it is told only as a hint.
 */
static int add_line(const struct jm_view *view, size_t row,
                    const size_t *widths, struct libscols_table *page)
{
    struct libscols_line *line = scols_table_new_line(page, NULL);
    struct jm_value values[JM_COLUMNS_MAX];

    if (!line)
        return -1;
    jm_view_get_row(view, row, values);
    for (size_t i = 0; i < view->field_count; i++) {
        const struct jm_field *field = &view->fields[i];
        bool ragged = field->left_aligned && i + 1 == view->field_count;
        char *cell = make_cell(view, field, values);
        int result;

        if (cell && row % BATCH_ROWS == 0 && !ragged)
            cell = pad(cell, widths[i], field->left_aligned);
        result = cell ? scols_line_set_data(line, i, cell) : -1;
        free(cell);
        if (result < 0)
            return -1;
    }
    return 0;
}

static int write_rows(const struct jm_view *view, struct libscols_table *page,
                      FILE *out)
{
    size_t row_count = view->table->row_count;
    size_t widths[JM_COLUMNS_MAX] = {0};

    if (measure(view, widths) < 0)
        return -1;
    for (size_t row = 0; row < row_count; row++) {
        if (add_line(view, row, widths, page) < 0)
            return -1;
        if ((row + 1) % BATCH_ROWS != 0 && row + 1 < row_count)
            continue;
        if (scols_print_table(page) < 0 || ferror(out))
            return -1;
        scols_table_remove_lines(page);
        scols_table_enable_noheadings(page, 1);
    }
    return 0;
}

int jm_view_write_text(const struct jm_view *view, FILE *out)
{
    struct libscols_table *page = scols_new_table();
    int result;

    if (!page)
        return -1;
    scols_table_set_stream(page, out);
    scols_table_set_termforce(page, SCOLS_TERMFORCE_NEVER);
    scols_table_set_column_separator(page, "  ");
    scols_table_enable_noencoding(page, 1);
    scols_table_enable_colors(page, jm_text_may_colour(out));
    result = add_columns(view, page) < 0 ? -1 : write_rows(view, page, out);
    scols_unref_table(page);
    return result;
}
