/* A growing buffer of part records. */
#ifndef COMMON_RECORDS_H
#define COMMON_RECORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "jm/error.h"
#include "jm/record.h"

/* Starts zeroed. Once memory runs out or the limit is reached, `failed` is set
 * and nothing more is added, so the buffer always ends on a whole record.
 */
struct records {
    unsigned char *data;
    size_t size;
    size_t capacity;
    size_t limit; /* 0 for none */
    bool failed;
};

/* Empties the buffer and keeps its memory. */
void records_clear(struct records *records);
void records_release(struct records *records);

void records_add_part_header(struct records *records);

void records_add(struct records *records, enum jm_record_type type,
                 const void *rows, size_t row_size, size_t row_count);

/* Adds an ATTRIBUTES record with one key, unless the value is empty. */
JM_PRINTF(3, 4)
void records_add_attribute(struct records *records, const char *key,
                           const char *format, ...);

/* Adds bytes that are already whole records. */
void records_add_bytes(struct records *records, const void *data, size_t size);

#endif
