#include "common/dict.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct dict_key {
    int32_t number;
    size_t index;
    const char *text;
};

static int compare_entries(const void *left, const void *right)
{
    const struct dict_key *a = left, *b = right;

    return a->number != b->number ? ARRAY_ORDER(a->number, b->number)
                                  : strcmp(a->text, b->text);
}

void *dict_get(struct dict *dict, int32_t number, const char *text,
               const char **new_text)
{
    struct dict_key key = {number, dict->rows.count, text};
    struct dict_key **found = tfind(&key, &dict->tree, compare_entries);
    struct dict_key *entry;
    size_t size;

    *new_text = NULL;
    if (found)
        return dict_at(dict, (*found)->index);
    size = strlen(text) + 1;
    entry = malloc(sizeof(*entry) + size);
    if (!entry)
        return NULL;
    *entry = key;
    entry->text = memcpy(entry + 1, text, size);
    if (!array_append(&dict->rows, NULL, dict->row_size, 1)
        || !tsearch(entry, &dict->tree, compare_entries)) {
        dict->rows.count = key.index;
        free(entry);
        return NULL;
    }
    *new_text = entry->text;
    return dict_at(dict, key.index);
}

void *dict_at(const struct dict *dict, size_t index)
{
    return (char *)dict->rows.items + index * dict->row_size;
}

int32_t dict_index(const struct dict *dict, const void *row)
{
    return (
        int32_t)((size_t)((const char *)row - (const char *)dict->rows.items)
                 / dict->row_size);
}

void dict_release(struct dict *dict)
{
    tdestroy(dict->tree, free);
    dict->tree = NULL;
    array_release(&dict->rows);
}
