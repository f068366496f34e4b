/* The inside of struct report, which reader.c fills from a file and copy.c from
 * rows in memory.
 */
#ifndef AGG_REPORT_OPEN_REPORT_H
#define AGG_REPORT_OPEN_REPORT_H

#include "agg/report/h5.h"
#include "agg/report/reader.h"

#define SLICE_BYTES ((size_t)H5_CHUNK_ROWS * sizeof(double))
#define UNOPENED 0
#define ABSENT (-1)

struct table_reader {
    hid_t group;
    hid_t *datasets; /* or UNOPENED, or ABSENT */
    size_t count;
    void *rows;
    bool is_copy; /* then `rows` is all there is */
};

struct report {
    char *path;
    hid_t file;
    off_t file_bytes;
    struct array texts; /* char *, each allocated */
    struct table_reader tables[REPORT_TABLE_COUNT];
    char slice[SLICE_BYTES];
};

/* Points `field` at a copy of at most `width` bytes, which the report owns. */
int report_keep_text(struct report *report, const char *value, size_t width,
                     const char **field);

#endif
