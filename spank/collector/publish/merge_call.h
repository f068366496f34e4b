/* Runs `joulemark merge`, which keeps HDF5 out of the collector. */
#ifndef SPANK_COLLECTOR_PUBLISH_MERGE_CALL_H
#define SPANK_COLLECTOR_PUBLISH_MERGE_CALL_H

#include "spank/collector/publish/destination.h"

struct merge_result {
    const struct place *place; /* where the report is, or NULL */
    char summary[PATH_MAX];
    struct jm_error error; /* why it is not in the first place; else empty */
};

/* Merges the parts of all places into the first one that can take the report.
 * That may not be on the disk yet.
 */
void merge_call(const struct destination *destination,
                struct merge_result *result);

#endif
