#include <stdlib.h>
#include <string.h>

#include "agg/view/json.h"
#include "agg/view/text.h"
#include "agg/view/view.h"

json_t *jm_json_string(const char *text)
{
    /* Jansson would leave DEL as it is. */
    json_t *string = strchr(text, '\x7f') ? NULL : json_string(text);
    char *harmless;

    if (string)
        return string;
    harmless = jm_text_harmless(text);
    string = json_string(harmless);
    free(harmless);
    return string;
}

static json_t *make_value(enum jm_kind kind, struct jm_value value)
{
    if (value.text)
        return jm_json_string(value.text);
    if (jm_value_is_missing(value))
        return json_null();
    if (kind == JM_KIND_FLAG)
        return json_boolean(value.number != 0);
    if (jm_kind_is_whole(kind, value.number))
        return json_integer(llround(value.number));
    return json_real(value.number);
}

/* `object` is reused from row to row, which spares making its keys anew. */
static int write_row(const struct jm_view *view, size_t row, json_t *object,
                     size_t flags, FILE *out)
{
    struct jm_value values[JM_COLUMNS_MAX];

    jm_view_get_row(view, row, values);
    for (size_t i = 0; i < view->field_count; i++) {
        size_t index = view->fields[i].column;
        const struct jm_column *column = &view->table->columns[index];

        if (json_object_set_new_nocheck(object, column->name,
                                        make_value(column->kind, values[index]))
            < 0)
            return -1;
    }
    return json_dumpf(object, out, JM_JSON_FLAGS | flags);
}

int jm_view_write_json(const struct jm_view *view, FILE *out)
{
    size_t row_count = jm_view_row_count(view);
    json_t *object = json_object();
    int result = object ? 0 : -1;

    putc('[', out);
    for (size_t row = 0; row < row_count && result == 0; row++) {
        fputs(row ? ",\n  " : "\n  ", out);
        result = write_row(view, row, object, 0, out);
    }
    json_decref(object);
    if (result < 0)
        return -1;
    fputs(row_count ? "\n]\n" : "]\n", out);
    return ferror(out) ? -1 : 0;
}

int jm_view_write_json_object(const struct jm_view *view, FILE *out)
{
    json_t *object = json_object();
    int result = object ? write_row(view, 0, object, JSON_INDENT(2), out) : -1;

    json_decref(object);
    return result < 0 || putc('\n', out) == EOF ? -1 : 0;
}
