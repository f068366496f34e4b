/* What the parts at hand say about the job as a whole, without being opened. */
#ifndef SPANK_COLLECTOR_GATHER_CENSUS_H
#define SPANK_COLLECTOR_GATHER_CENSUS_H

#include "spank/collector/exchange/context.h"

struct census {
    /* Each node that is known to have been measured has sent its final part. */
    bool has_all_nodes;
    bool has_running_step;
    bool last_step_failed;     /* on some node */
    uint32_t final_count;      /* of nodes whose last part is at hand */
    uint32_t own_report_count; /* steps with a report of their own */
    struct jm_error trouble;   /* a warning about one node; may be empty */
};

/* Of this node's part and those in the store. */
void census_take(const struct context *context, struct census *census);

#endif
