/* Some of the parts that a node has, in a row, as a message holds them. */
#ifndef SPANK_COLLECTOR_EXCHANGE_BUNDLE_H
#define SPANK_COLLECTOR_EXCHANGE_BUNDLE_H

#include "spank/collector/exchange/context.h"

struct bundle_choice {
    bool with_own;
    /* The stored parts with a serial in this range, but for that of `except`.
     */
    uint64_t after;
    uint64_t through;
    struct node_id except;
    /* A part that is not final is stale if it was stored by this serial. */
    uint64_t stale_through;
    struct collect_terms terms;
};

/* This reads and compresses, so it is for a worker's `prepare`. Logs a failure.
 */
int bundle_build(const struct context *context,
                 const struct bundle_choice *choice, struct records *bundle);

#endif
