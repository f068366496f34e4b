/* The rank's side of jm/welcome.h. */
#ifndef PMPI_JOIN_H
#define PMPI_JOIN_H

#include "jm/rank_page.h"

/* The welcome's perf events, in its order. They are close-on-exec. */
struct join_counters {
    unsigned count;
    int fds[JM_WELCOME_COUNTERS_MAX];
};

/* Returns a zeroed page, or NULL if no collector gave one within two seconds.
 * Prints nothing. Only the counters stay open, and only with a page.
 */
struct jm_page *join_collector(struct join_counters *counters);

#endif
