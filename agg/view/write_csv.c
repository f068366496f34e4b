#include <stdlib.h>
#include <string.h>

#include "agg/view/exact.h"
#include "agg/view/text.h"
#include "agg/view/view.h"

/* Spreadsheets run such a cell unless an apostrophe comes first. */
static bool looks_like_formula(const char *text)
{
    text += strspn(text, " ");
    return *text && strchr("=+-@", *text);
}

static void write_harmless(const char *text, FILE *out)
{
    /* In much of the world, a spreadsheet splits cells at semicolons. */
    bool quoted = strpbrk(text, ",;\"") != NULL;

    if (quoted)
        putc_unlocked('"', out);
    if (looks_like_formula(text))
        putc_unlocked('\'', out);
    for (const char *letter = text; *letter; letter++) {
        if (*letter == '"')
            putc_unlocked('"', out);
        putc_unlocked(*letter, out);
    }
    if (quoted)
        putc_unlocked('"', out);
}

static int write_string(const char *untrusted, FILE *out)
{
    char *text;

    if (!untrusted[jm_text_plain_length(untrusted)]) {
        write_harmless(untrusted, out);
        return 0;
    }
    text = jm_text_harmless(untrusted);
    if (!text)
        return -1;
    write_harmless(text, out);
    free(text);
    return 0;
}

static int write_cell(enum jm_kind kind, struct jm_value value, FILE *out)
{
    char digits[JM_DIGITS_BYTES];

    if (value.text)
        return write_string(value.text, out);
    if (!jm_value_is_missing(value))
        fputs_unlocked(jm_value_exactly(kind, value.number, digits), out);
    return 0;
}

static int write_row(const struct jm_view *view, const struct jm_value *values,
                     FILE *out)
{
    for (size_t i = 0; i < view->field_count; i++) {
        size_t column = view->fields[i].column;

        if (i > 0)
            putc_unlocked(',', out);
        if (write_cell(view->table->columns[column].kind, values[column], out)
            < 0)
            return -1;
    }
    /* Readers skip an empty line. */
    if (view->field_count == 1
        && jm_value_is_missing(values[view->fields[0].column]))
        fputs_unlocked("\"\"", out);
    putc_unlocked('\n', out);
    return ferror(out) ? -1 : 0;
}

int jm_view_write_csv(const struct jm_view *view, FILE *out)
{
    const struct jm_table *table = view->table;
    struct jm_value values[JM_COLUMNS_MAX] = {0};

    for (size_t i = 0; i < table->column_count; i++)
        values[i] = jm_string(table->columns[i].name);
    if (!view->no_heading && write_row(view, values, out) < 0)
        return -1;
    for (size_t row = 0; row < jm_view_row_count(view); row++) {
        jm_view_get_row(view, row, values);
        if (write_row(view, values, out) < 0)
            return -1;
    }
    return 0;
}
