/* The nodes' agreement that an MPI world hangs, for --joulemark-hang.
 *
 * A node whose ranks are stalled says so to the job's first node, again and
 * again. Once fresh votes cover all of a world's ranks, and one of those waits,
 * that node tells the voters to end their ranks. A lost message can only delay
 * that.
 */
#ifndef SPANK_COLLECTOR_EXCHANGE_HANG_H
#define SPANK_COLLECTOR_EXCHANGE_HANG_H

#include "spank/collector/exchange/send.h"

/* Starts zeroed, and must stay in place until it is released. */
struct hang {
    struct send own_vote;
    double next_vote_time_s;
    size_t next_step;
    struct array votes; /* of all nodes, on the first one */
    struct send verdict;
};

/* Call before each wait, while the job runs. */
void hang_advance(struct hang *hang, const struct context *context);

/* Takes MESSAGE_STALLED or MESSAGE_END_WORLD. */
void hang_take_message(struct hang *hang, const struct context *context,
                       const struct message *message);

void hang_release(struct hang *hang);

#endif
