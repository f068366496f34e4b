/* A growing array. It starts zeroed, and its items move when it grows. */
#ifndef COMMON_ARRAY_H
#define COMMON_ARRAY_H

#include <stddef.h>

struct array {
    void *items;
    size_t count;
    size_t capacity;
};

/* Appends `count` items, zeroed if `items` is NULL. Returns the first, or NULL
 * without memory.
 */
void *array_append(struct array *array, const void *items, size_t item_size,
                   size_t count);

void array_sort(struct array *array, size_t item_size,
                int (*compare)(const void *, const void *));
void array_release(struct array *array);

/* -1, 0 or 1, for the functions that sort. */
#define ARRAY_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
