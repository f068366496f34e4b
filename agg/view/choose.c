/* Parses the lists of columns that users type. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "agg/view/view.h"
#include "jm/spelling.h"

#define ITEM_BYTES 80

size_t jm_column_stem_length(const struct jm_column *column)
{
    const char *suffix = jm_kind_unit_suffix(column->kind);
    size_t length = strlen(column->name);

    if (length > strlen(suffix)
        && strcmp(column->name + length - strlen(suffix), suffix) == 0)
        return length - strlen(suffix);
    return length;
}

/* Takes the next item off `list`, in lower case and without spaces. Returns
 * false at the end.
 */
static bool next_item(const char **list, char item[ITEM_BYTES])
{
    size_t length = 0;

    for (; **list && (**list != ',' || length == 0); ++*list) {
        unsigned char letter = (unsigned char)**list;

        if (letter != ',' && !isspace(letter) && length < ITEM_BYTES - 1)
            item[length++] = (char)tolower(letter);
    }
    item[length] = '\0';
    return length > 0;
}

static int refuse_column(const struct jm_table *table, const char *name,
                         struct jm_error *error)
{
    const char *names[JM_COLUMNS_MAX];
    char list[sizeof(error->text)] = "";
    const char *nearest;

    for (size_t i = 0; i < table->column_count; i++) {
        size_t used = strlen(list);

        names[i] = table->columns[i].name;
        snprintf(list + used, sizeof(list) - used, "%s%s", i ? ", " : "",
                 names[i]);
    }
    nearest = jm_nearest(name, names, table->column_count);
    if (nearest)
        return jm_fail(error,
                       "unknown column '%s' (did you mean '%s'?); the columns "
                       "are %s",
                       name, nearest, list);
    return jm_fail(error, "unknown column '%s'; the columns are %s", name,
                   list);
}

/* Returns the column's index, or -1. */
static int find_column(const struct jm_table *table, const char *name,
                       struct jm_error *error)
{
    int by_stem = -1;

    for (size_t i = 0; i < table->column_count; i++) {
        const struct jm_column *column = &table->columns[i];

        if (strcmp(name, column->name) == 0)
            return (int)i;
        if (strlen(name) == jm_column_stem_length(column)
            && strncmp(name, column->name, strlen(name)) == 0)
            by_stem = (int)i;
    }
    return by_stem >= 0 ? by_stem : refuse_column(table, name, error);
}

static struct jm_field plain_field(const struct jm_table *table, size_t column)
{
    return (struct jm_field){
        .column = column,
        .left_aligned = table->columns[column].kind == JM_KIND_TEXT,
    };
}

static int add_field(struct jm_view *view, struct jm_field field,
                     struct jm_error *error)
{
    if (view->field_count == JM_COLUMNS_MAX)
        return jm_fail(error, "at most %d columns can be shown",
                       JM_COLUMNS_MAX);
    view->fields[view->field_count++] = field;
    return 0;
}

static int add_item(struct jm_view *view, char *item, struct jm_error *error)
{
    char *width_text = item;
    const char *name = strsep(&width_text, "%");
    int column = find_column(view->table, name, error);
    struct jm_field field;

    if (column < 0)
        return -1;
    field = plain_field(view->table, (size_t)column);
    if (width_text) {
        char *end;
        long width = strtol(width_text, &end, 10);

        if (*end || width == 0 || width < -JM_FIELD_WIDTH_MAX
            || width > JM_FIELD_WIDTH_MAX)
            return jm_fail(error,
                           "the width of column '%s' is '%s', not a number "
                           "from 1 to %d",
                           name, width_text, JM_FIELD_WIDTH_MAX);
        field.width = (size_t)labs(width);
        field.left_aligned = width < 0;
    }
    return add_field(view, field, error);
}

static int add_all(struct jm_view *view, struct jm_error *error)
{
    for (size_t i = 0; i < view->table->column_count; i++) {
        if (add_field(view, plain_field(view->table, i), error) < 0)
            return -1;
    }
    return 0;
}

int jm_view_choose_columns(struct jm_view *view, const char *format,
                           struct jm_error *error)
{
    char item[ITEM_BYTES];

    view->field_count = 0;
    while (next_item(&format, item)) {
        int result = strcmp(item, "all") == 0 ? add_all(view, error)
                                              : add_item(view, item, error);

        if (result < 0)
            return -1;
    }
    if (view->field_count == 0)
        return jm_fail(error, "the list of columns to show is empty");
    return 0;
}

int jm_view_choose_keys(struct jm_view *view, const char *keys,
                        struct jm_error *error)
{
    char item[ITEM_BYTES];

    view->key_count = 0;
    while (next_item(&keys, item)) {
        bool has_sign = item[0] == '-' || item[0] == '+';
        int column = find_column(view->table, item + has_sign, error);

        if (column < 0)
            return -1;
        if (view->key_count == JM_COLUMNS_MAX)
            return jm_fail(error, "at most %d columns can be sorted by",
                           JM_COLUMNS_MAX);
        view->keys[view->key_count++] = (struct jm_sort_key){
            .column = (size_t)column, .descending = item[0] == '-'};
    }
    if (view->key_count == 0)
        return jm_fail(error, "the list of columns to sort by is empty");
    return 0;
}
