#include "common/gzip.h"

/* Adding 16 asks zlib for gzip's header and checksum. */
#define WINDOW_BITS (MAX_WBITS + 16)
#define MEMORY_LEVEL 8

void gzip_begin(struct gzip *gzip, struct records *out)
{
    *gzip = (struct gzip){.out = out};
    out->failed |= deflateInit2(&gzip->stream, Z_BEST_SPEED, Z_DEFLATED,
                                WINDOW_BITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY)
                   != Z_OK;
}

static void pump(struct gzip *gzip, int flush)
{
    z_stream *stream = &gzip->stream;
    Bytef chunk[1 << 15];

    while (!gzip->out->failed) {
        stream->next_out = chunk;
        stream->avail_out = sizeof(chunk);
        deflate(stream, flush);
        records_add_bytes(gzip->out, chunk, sizeof(chunk) - stream->avail_out);
        if (stream->avail_out > 0)
            break;
    }
    stream->next_out = NULL;
}

void gzip_add(struct gzip *gzip, const void *data, size_t size)
{
    gzip->stream.next_in = (Bytef *)data;
    gzip->stream.avail_in = (uInt)size;
    pump(gzip, Z_NO_FLUSH);
}

void gzip_end(struct gzip *gzip)
{
    pump(gzip, Z_FINISH);
    deflateEnd(&gzip->stream);
}
