/* Turns the parts of one job into its report. */
#ifndef AGG_MERGE_MERGE_H
#define AGG_MERGE_MERGE_H

#include <stdbool.h>
#include <stddef.h>

#include "agg/report/reader.h"

struct merge_request {
    const char *const *inputs; /* part files and parts directories */
    size_t input_count;
    const char *output; /* replaced atomically, or left as it was */
    /* Optional. Told of each part that was skipped or is damaged. */
    void (*warn)(const char *text, void *context);
    void *context;
};

enum merge_result {
    MERGE_DONE = 0,
    MERGE_FAILED = -1,       /* no usable part, parts of different jobs, ... */
    MERGE_CANNOT_WRITE = -2, /* another directory is worth a try */
};

/* Never changes or removes its inputs. The same parts give the same bytes. */
enum merge_result merge_parts(const struct merge_request *request,
                              struct jm_error *error);

#endif
