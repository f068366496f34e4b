/* Keeps a recent copy of this node's part on another node, in case this one is
 * lost. It goes to the first other node of its group that has a collector. A
 * group is ROUND_GROUP_SIZE nodes that follow each other in the node list.
 */
#ifndef SPANK_COLLECTOR_EXCHANGE_BACKUP_H
#define SPANK_COLLECTOR_EXCHANGE_BACKUP_H

#include "spank/collector/exchange/send.h"

/* Starts zeroed, and must stay in place until it is released. */
struct backup {
    struct send send;
    double next_time_s;
    double sent_time_s;
    double sent_changed_time_s; /* of the part that was sent last */
    size_t seen_log_bytes;
};

/* Call before each wait, while the job runs. */
void backup_advance(struct backup *backup, const struct context *context);

void backup_release(struct backup *backup);

#endif
