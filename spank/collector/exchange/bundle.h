/* A bundle is several parts, one after another, in the form that MESSAGE_PARTS
 * gives them. See spank/protocol/message.h.
 */
#ifndef SPANK_COLLECTOR_EXCHANGE_BUNDLE_H
#define SPANK_COLLECTOR_EXCHANGE_BUNDLE_H

#include "spank/collector/exchange/context.h"

struct bundle_choice {
    bool with_own; /* this node's part */
    /* The stored parts with `after` < serial <= `through`, without the part of
     * the node `except`.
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
