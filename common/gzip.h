/* Compresses bytes in the format of gzip, in which several streams in a row
 * read as one.
 */
#ifndef COMMON_GZIP_H
#define COMMON_GZIP_H

#include <zlib.h>

#include "common/records.h"

struct gzip {
    z_stream stream;
    struct records *out;
};

/* The stream is added to `out`, which also takes note of any failure. */
void gzip_begin(struct gzip *gzip, struct records *out);
void gzip_add(struct gzip *gzip, const void *data, size_t size);
void gzip_end(struct gzip *gzip);

#endif
