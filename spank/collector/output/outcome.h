/* What a worker that writes for the user or the site has to tell. */
#ifndef SPANK_COLLECTOR_OUTPUT_OUTCOME_H
#define SPANK_COLLECTOR_OUTPUT_OUTCOME_H

#include <limits.h>
#include <stdbool.h>

#include "jm/error.h"

/* The worker's exit status. */
enum output_status {
    OUTPUT_DONE = 0,
    OUTPUT_FAILED = 1,
    OUTPUT_NEEDS_FALLBACK = 2, /* no place of the user's could be written */
    OUTPUT_MERGE_FAILED = 3,   /* perhaps it was killed, so try again */
};

struct outcome {
    struct jm_error warning;  /* empty if all went well */
    char summary[PATH_MAX];   /* whole lines; the last is the report's path */
    char directory[PATH_MAX]; /* of the report */
    bool has_parts_directory;
};

#endif
