/* Where a report goes. All of this looks at the user's paths, so the caller
 * must have become the user.
 */
#ifndef SPANK_COLLECTOR_OUTPUT_DESTINATION_H
#define SPANK_COLLECTOR_OUTPUT_DESTINATION_H

#include "spank/collector/spool/job.h"

/* In the order in which they are tried. */
enum place_kind {
    PLACE_OUTPUT, /* --joulemark-output */
    PLACE_WORK_DIR,
    PLACE_HOME,
    PLACE_FALLBACK, /* in the node's spool */
    PLACE_KINDS
};

struct destination {
    const struct job *job;
    /* For a step's own report, its flag and srun's directory. Else empty. */
    const char *step_output;
    const char *step_directory;
    const char *fallback; /* empty until it is needed */
};

struct place {
    char directory[PATH_MAX];
    char report[PATH_MAX];
    char parts[PATH_MAX]; /* for what does not fit in the gatherer's memory */
    /* The directories in this much of the path are never made by us. */
    size_t given_length;
};

/* Returns 1, 0 if the job has no such place, or -1 if it cannot be used. */
int destination_find(const struct destination *destination,
                     enum place_kind kind, struct place *place,
                     struct jm_error *error);

/* Makes the missing directories that the output flag names. Fails if the place
 * is still not there.
 */
int destination_prepare(const struct place *place, struct jm_error *error);

#endif
