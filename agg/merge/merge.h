/* Turns the parts of one job into its report. */
#ifndef AGG_MERGE_MERGE_H
#define AGG_MERGE_MERGE_H

#include <stdbool.h>
#include <stddef.h>

#include "agg/report/reader.h"

struct merge_request {
    const char *const *inputs; /* part files and parts directories */
    size_t input_count;
    /* Replaced atomically, or left as it was. A file that is not a report is
     * never replaced, unless it is empty.
     */
    const char *output;
    /* Optional. Told of each part that was skipped or is damaged. */
    void (*warn)(const char *text, void *context);
    void *context;
    /* Do not replace a report of this job that has nodes which the inputs lack.
     */
    bool keeps_nodes;
};

enum merge_result {
    MERGE_DONE = 0,
    MERGE_FAILED = -1,       /* no usable part, parts of different jobs, ... */
    MERGE_CANNOT_WRITE = -2, /* another directory is worth a try */
    MERGE_SUPERSEDED = -3,   /* that report has all of the inputs' nodes too */
};

/* Never changes or removes its inputs. The same parts give the same bytes. */
enum merge_result merge_parts(const struct merge_request *request,
                              struct jm_error *error);

#endif
