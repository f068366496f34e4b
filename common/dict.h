/* Rows in order of arrival, each found by a number and a text. */
#ifndef COMMON_DICT_H
#define COMMON_DICT_H

#include <stdint.h>

#include "common/array.h"

/* Starts zeroed but for row_size. */
struct dict {
    size_t row_size;
    struct array rows;
    void *tree;
};

/* Returns the key's row, which starts zeroed and moves when another is added;
 * NULL without memory. If the row is new, `*new_text` is the dictionary's
 * lasting copy of `text`, and otherwise NULL.
 */
void *dict_get(struct dict *dict, int32_t number, const char *text,
               const char **new_text);

void *dict_at(const struct dict *dict, size_t index);
int32_t dict_index(const struct dict *dict, const void *row);
void dict_release(struct dict *dict);

#endif
