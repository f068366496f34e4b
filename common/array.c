#include "common/array.h"

#include <stdlib.h>
#include <string.h>

void *array_append(struct array *array, const void *items, size_t item_size,
                   size_t count)
{
    size_t needed = array->count + count;
    char *first;

    if (!array->items || needed > array->capacity) {
        size_t capacity = needed + needed / 2 + 4;
        void *grown = reallocarray(array->items, capacity, item_size);

        if (!grown)
            return NULL;
        array->items = grown;
        array->capacity = capacity;
    }
    first = (char *)array->items + array->count * item_size;
    if (items)
        memcpy(first, items, count * item_size);
    else
        memset(first, 0, count * item_size);
    array->count = needed;
    return first;
}

void array_sort(struct array *array, size_t item_size,
                int (*compare)(const void *, const void *))
{
    if (array->count > 1)
        qsort(array->items, array->count, item_size, compare);
}

void array_release(struct array *array)
{
    free(array->items);
    *array = (struct array){0};
}
