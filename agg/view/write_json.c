#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "agg/view/digits.h"
#include "agg/view/text.h"
#include "agg/view/view.h"

int jm_json_write_string(const char *text, FILE *out)
{
    json_t *string;
    int result;

    if (!text[jm_text_plain_length(text)] && !strpbrk(text, "\"\\")) {
        putc_unlocked('"', out);
        fputs(text, out);
        putc_unlocked('"', out);
        return 0;
    }
    string = json_string(text);
    if (!string || strchr(text, '\x7f')) {
        char *harmless = jm_text_harmless(text);

        json_decref(string);
        string = json_string(harmless);
        free(harmless);
    }
    /* In ASCII, no text can steer a terminal, and yet all of it is kept. */
    result = json_dumpf(string, out, JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    json_decref(string);
    return result;
}

static int write_value(enum jm_kind kind, struct jm_value value, FILE *out)
{
    char digits[JM_DIGITS_BYTES];

    if (value.text)
        return jm_json_write_string(value.text, out);
    if (jm_value_is_missing(value)) {
        fputs("null", out);
        return 0;
    }
    fputs(jm_value_exactly(kind, value.number, digits), out);
    /* A reader then finds one type in all of a column's rows. */
    if (kind != JM_KIND_FLAG && !jm_kind_is_whole(kind, value.number)
        && !strpbrk(digits, ".e"))
        fputs(".0", out);
    return 0;
}

/* Jansson's objects would make a large table ten times slower. */
static int write_members(const struct jm_view *view, size_t row,
                         const char *separator, FILE *out)
{
    struct jm_value values[JM_COLUMNS_MAX];
    uint64_t written = 0;

    jm_view_get_row(view, row, values);
    for (size_t i = 0; i < view->field_count; i++) {
        size_t index = view->fields[i].column;
        const struct jm_column *column = &view->table->columns[index];

        if (written >> index & 1)
            continue;
        if (written)
            fputs(separator, out);
        written |= UINT64_C(1) << index;
        putc_unlocked('"', out);
        fputs(column->name, out);
        fputs("\": ", out);
        if (write_value(column->kind, values[index], out) < 0)
            return -1;
    }
    return ferror(out) ? -1 : 0;
}

int jm_view_write_json(const struct jm_view *view, FILE *out)
{
    size_t row_count = jm_view_row_count(view);

    putc('[', out);
    for (size_t row = 0; row < row_count; row++) {
        fputs(row ? "},\n  {" : "\n  {", out);
        if (write_members(view, row, ", ", out) < 0)
            return -1;
    }
    fputs(row_count ? "}\n]\n" : "]\n", out);
    return ferror(out) ? -1 : 0;
}

int jm_view_write_json_object(const struct jm_view *view, FILE *out)
{
    fputs("{\n  ", out);
    if (write_members(view, 0, ",\n  ", out) < 0)
        return -1;
    return fputs("\n}\n", out) == EOF ? -1 : 0;
}
