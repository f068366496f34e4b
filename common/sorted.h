/* Arrays that are kept in order of a uint64_t at the start of each item. */
#ifndef COMMON_SORTED_H
#define COMMON_SORTED_H

#include <stdint.h>
#include <string.h>

#include "common/array.h"

/* How many items have a key of at most `key`. */
static inline size_t sorted_count_through(const struct array *array,
                                          size_t item_size, uint64_t key)
{
    size_t low = 0, high = array->count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        const void *item = (const char *)array->items + middle * item_size;

        if (*(const uint64_t *)item <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The last item with a key of at most `key`, or NULL. */
static inline void *sorted_floor(const struct array *array, size_t item_size,
                                 uint64_t key)
{
    size_t count = sorted_count_through(array, item_size, key);

    return count ? (char *)array->items + (count - 1) * item_size : NULL;
}

/* The item with that key, or NULL. */
static inline void *sorted_find(const struct array *array, size_t item_size,
                                uint64_t key)
{
    uint64_t *item = sorted_floor(array, item_size, key);

    return item && *item == key ? item : NULL;
}

/* Returns the item's copy, or NULL without memory. */
static inline void *sorted_insert(struct array *array, size_t item_size,
                                  const void *item)
{
    size_t index =
        sorted_count_through(array, item_size, *(const uint64_t *)item);
    char *place;

    if (!array_append(array, NULL, item_size, 1))
        return NULL;
    place = (char *)array->items + index * item_size;
    memmove(place + item_size, place, (array->count - 1 - index) * item_size);
    return memcpy(place, item, item_size);
}

/* Removes the items with keys from `first` up to, but without, `end`. */
static inline void sorted_remove(struct array *array, size_t item_size,
                                 uint64_t first, uint64_t end)
{
    size_t from = first ? sorted_count_through(array, item_size, first - 1) : 0;
    size_t to = end ? sorted_count_through(array, item_size, end - 1) : 0;
    char *items = array->items;

    if (to <= from)
        return;
    memmove(items + from * item_size, items + to * item_size,
            (array->count - to) * item_size);
    array->count -= to - from;
}

#endif
