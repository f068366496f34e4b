/* Finds out whether this is the job's first node that has a collector, by
 * sending a message to the nodes before it. It needs no agreement: if two nodes
 * both win, the first one asks the other for its part, and the other then gives
 * way.
 */
#ifndef SPANK_COLLECTOR_EXCHANGE_ELECTION_H
#define SPANK_COLLECTOR_EXCHANGE_ELECTION_H

#include "spank/collector/exchange/send.h"

enum election_result {
    ELECTION_RUNNING,
    ELECTION_WON,
    ELECTION_LOST,    /* a node before this one has taken the message */
    ELECTION_UNKNOWN, /* no message can be sent at present */
};

/* Returns false, and sends nothing, if no node comes before this one. */
bool election_start(struct send *send, const struct context *context,
                    enum message_type type);

enum election_result election_poll(struct send *send,
                                   const struct context *context);

#endif
