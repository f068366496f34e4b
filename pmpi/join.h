/* The rank's side of jm/handshake.h. */
#ifndef PMPI_JOIN_H
#define PMPI_JOIN_H

#include "jm/segment.h"

/* The handshake's perf events, in its order. They are close-on-exec. */
struct join_counters {
    unsigned count;
    int fds[JM_HANDSHAKE_COUNTERS_MAX];
};

/* Returns a zeroed segment, or NULL if no collector gave one within two
 * seconds. Prints nothing. Only the counters stay open, and only with a
 * segment.
 */
struct jm_segment *join_collector(struct join_counters *counters);

/* Waits only briefly for a collector that is busy. */
void join_send_io(const struct jm_io_sums *sums);

#endif
