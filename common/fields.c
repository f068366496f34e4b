#include "common/fields.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A double holds each of the other types exactly. */
static double load_number(enum field_type type, const void *member)
{
    switch (type) {
    case FIELD_BOOL:
        return *(const bool *)member;
    case FIELD_INT32:
        return *(const int32_t *)member;
    case FIELD_UINT32:
        return *(const uint32_t *)member;
    default:
        return *(const double *)member;
    }
}

static int store_number(enum field_type type, void *member, double number)
{
    if (type == FIELD_DOUBLE)
        *(double *)member = number;
    else if (type == FIELD_BOOL)
        *(bool *)member = number != 0;
    else if (type == FIELD_INT32 && number >= INT32_MIN && number <= INT32_MAX)
        *(int32_t *)member = (int32_t)number;
    else if (type == FIELD_UINT32 && number >= 0 && number <= UINT32_MAX)
        *(uint32_t *)member = (uint32_t)number;
    else
        return -1;
    return 0;
}

void fields_write(const struct field *table, const void *object,
                  struct records *out)
{
    for (const struct field *field = table; field->key; field++) {
        const char *value = (const char *)object + field->offset;
        char number[32];

        if (field->type != FIELD_TEXT) {
            snprintf(number, sizeof(number), "%.17g",
                     load_number(field->type, value));
            value = number;
        }
        records_add_bytes(out, field->key, strlen(field->key));
        records_add_bytes(out, "=", 1);
        records_add_bytes(out, value, strlen(value) + 1);
    }
    records_add_bytes(out, "", 1);
}

static int read_value(const struct field *field, void *object, const char *text)
{
    char *member = (char *)object + field->offset;
    double number;
    char *end;

    if (field->type == FIELD_TEXT) {
        if (strlen(text) >= field->size)
            return -1;
        memcpy(member, text, strlen(text) + 1);
        return 0;
    }
    number = strtod(text, &end);
    return end == text || *end ? -1 : store_number(field->type, member, number);
}

static int read_pair(const struct field *table, void *object, const char *pair)
{
    size_t length = strcspn(pair, "=");

    if (!pair[length])
        return -1;
    for (const struct field *field = table; field->key; field++)
        if (strncmp(field->key, pair, length) == 0 && !field->key[length])
            return read_value(field, object, pair + length + 1);
    return 0;
}

int fields_read(const struct field *table, void *object,
                struct byte_span *input)
{
    while (input->size > 0 && memchr(input->data, '\0', input->size)) {
        const char *pair = input->data;
        size_t size = strlen(pair) + 1;

        input->data += size;
        input->size -= size;
        if (!*pair)
            return 0;
        if (read_pair(table, object, pair) < 0)
            break;
    }
    return -1;
}
