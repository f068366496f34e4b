/* Spreads work over the cores, in processes, since HDF5 is not thread-safe. */
#ifndef AGG_SITE_WORKERS_POOL_H
#define AGG_SITE_WORKERS_POOL_H

#include "agg/site/workers/progress.h"
#include "jm/error.h"

struct pool_work {
    size_t count;
    /* Runs in a child. Returns text for the pool to free. */
    char *(*make)(size_t index, void *context);
    /* Runs in the caller, in order, after all is made. `text` is NULL if the
     * child died. A failure ends the work, and leaves the error to the caller.
     */
    int (*take)(size_t index, const char *text, void *context);
    void *context;
    struct progress *progress; /* `count` is added to what it has done */
};

int pool_run(const struct pool_work *work, struct jm_error *error);

#endif
