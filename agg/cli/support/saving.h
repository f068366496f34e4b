/* Lets root write a file from reports that it must not parse itself. */
#ifndef AGG_CLI_SUPPORT_SAVING_H
#define AGG_CLI_SUPPORT_SAVING_H

#include "agg/site/archive/sandbox.h"

#define JM_STANDARD_OUTPUT "-"

struct jm_saving {
    const char *path;                   /* or JM_STANDARD_OUTPUT */
    const struct sandbox_report *found; /* what `convert` will open */
    size_t found_count;
    /* Writes to the path that it is given, which may be JM_STANDARD_OUTPUT. */
    int (*convert)(void *context, const char *path, struct jm_error *error);
    void *context;
};

/* Calls `convert`. If that will give up root, it runs in a child whose standard
 * output is the new file, so what it changes in memory is lost.
 */
int jm_save(const struct jm_saving *saving, struct jm_error *error);

#endif
