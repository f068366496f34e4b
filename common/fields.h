/* A struct as text, for files and messages that another release may read.
 *
 * The text is "key=value\0" for each member, and one more NUL at the end. A
 * reader skips the keys that it does not know, and leaves the members alone
 * whose keys are absent. So members may be added and removed.
 */
#ifndef COMMON_FIELDS_H
#define COMMON_FIELDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/records.h"

enum field_type {
    FIELD_BOOL,
    FIELD_INT32,
    FIELD_UINT32,
    FIELD_DOUBLE,
    FIELD_TEXT, /* an array of char */
};

/* A table of these ends with a NULL key. */
struct field {
    const char *key;
    enum field_type type;
    size_t offset;
    size_t size;
};

/* clang-format off */
#define FIELD_TYPE_OF(value)                                                   \
    _Generic((value), bool: FIELD_BOOL, int32_t: FIELD_INT32,                  \
             uint32_t: FIELD_UINT32, double: FIELD_DOUBLE, char *: FIELD_TEXT)
#define FIELD_ROW(type, key, member)                                           \
    {key, FIELD_TYPE_OF(((type *)NULL)->member), offsetof(type, member),       \
     sizeof(((type *)NULL)->member)}
/* clang-format on */

/* The bytes that are still to be read. */
struct byte_span {
    const char *data;
    size_t size;
};

void fields_write(const struct field *table, const void *object,
                  struct records *out);

/* Reads one struct and moves `input` past it. Any bytes are safe to read. Fails
 * if the end is missing, or a value does not fit its member; `object` may then
 * be partly changed.
 */
int fields_read(const struct field *table, void *object,
                struct byte_span *input);

#endif
