#include "common/records.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define ATTRIBUTE_BYTES_MAX 8192

static bool reserve(struct records *records, size_t more)
{
    size_t needed = records->size + more;
    unsigned char *data;

    records->failed |= records->limit && needed > records->limit;
    if (records->failed || needed <= records->capacity)
        return !records->failed;
    data = realloc(records->data, needed + needed / 2);
    if (!data) {
        records->failed = true;
        return false;
    }
    records->data = data;
    records->capacity = needed + needed / 2;
    return true;
}

void records_clear(struct records *records)
{
    records->size = 0;
    records->failed = false;
}

void records_release(struct records *records)
{
    free(records->data);
    *records = (struct records){0};
}

void records_add_bytes(struct records *records, const void *data, size_t size)
{
    if (size == 0 || !reserve(records, size))
        return;
    memcpy(records->data + records->size, data, size);
    records->size += size;
}

void records_add_part_header(struct records *records)
{
    struct jm_part_header header = {.version = JM_PART_VERSION};

    memcpy(header.magic, JM_PART_MAGIC, sizeof(header.magic));
    records_add_bytes(records, &header, sizeof(header));
}

void records_add(struct records *records, enum jm_record_type type,
                 const void *rows, size_t row_size, size_t row_count)
{
    struct jm_record_header header = {
        .type = type,
        .row_size = (uint32_t)row_size,
        .row_count = (uint32_t)row_count,
    };
    size_t size = row_size * row_count;
    uLong crc = crc32_z(0, (const Bytef *)&header,
                        offsetof(struct jm_record_header, crc32));

    if (!reserve(records, sizeof(header) + size))
        return;
    header.crc32 = (uint32_t)(size ? crc32_z(crc, rows, size) : crc);
    records_add_bytes(records, &header, sizeof(header));
    records_add_bytes(records, rows, size);
}

void records_add_attribute(struct records *records, const char *key,
                           const char *format, ...)
{
    char text[ATTRIBUTE_BYTES_MAX];
    size_t key_size = (size_t)snprintf(text, sizeof(text), "%s=", key);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text + key_size, sizeof(text) - key_size, format, arguments);
    va_end(arguments);
    if (text[key_size])
        records_add(records, JM_RECORD_ATTRIBUTES, text, 1, strlen(text) + 1);
}
