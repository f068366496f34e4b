/* What the fuzz targets share. They run in a scratch directory: see `run`. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stddef.h>
#include <stdint.h>

#include "agg/merge/part.h"
#include "common/records.h"

#define FUZZ_REPORT "fuzz.h5"
/* A simulated machine's /sys and /proc. */
#define FUZZ_SYSROOT "sysroot"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct fuzz_input {
    const uint8_t *data;
    size_t size;
};

/* These take from the front of the input, and pad with zeros past its end. */
void fuzz_take(struct fuzz_input *input, void *bytes, size_t size);
/* Up to a NUL, which is taken too. `text` is always terminated. */
void fuzz_take_text(struct fuzz_input *input, char *text, size_t size);

void fuzz_save(const char *path, const void *data, size_t size);

/* In parts.c. Cuts the input into parts at their headers, fixes their
 * checksums, and merges them into FUZZ_REPORT. Returns whether that was made.
 */
bool fuzz_merge(const uint8_t *data, size_t size);

/* Asserts that the merge can read all that a collector wrote, and releases it.
 */
void fuzz_check_records(struct records *records);

/* The segment is too large for an input, so an input is these parts of it,
 * in a row.
 */
struct fuzz_window {
    size_t offset;
    size_t size;
};

extern const struct fuzz_window fuzz_segment_windows[];
extern const size_t fuzz_segment_window_count;

#endif
