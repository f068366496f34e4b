/* Sends one message, in a worker that runs the messenger. */
#ifndef SPANK_COLLECTOR_EXCHANGE_SEND_H
#define SPANK_COLLECTOR_EXCHANGE_SEND_H

#include "spank/collector/exchange/bundle.h"
#include "spank/system/worker.h"

enum send_state {
    SEND_IDLE,
    SEND_RUNNING,
    SEND_REACHED, /* at least one node */
    SEND_NOBODY,  /* no node has a collector for the job */
    SEND_FAILED,  /* no node was reached, and the cause has been logged */
};

/* Starts zeroed, and must stay in place until it is released. */
struct send {
    struct worker worker;
    enum send_state state;
    struct node_set reached;
};

struct send_order {
    const struct node_set *nodes;
    bool to_all; /* else only to the first that takes it */
    /* The sender and the job are filled in. */
    struct message *message;
    const struct bundle_choice *parts; /* for MESSAGE_PARTS */
    /* Nothing is sent unless the spool's files are safely on the disk. */
    bool syncs_store;
};

/* The order is not needed once this has returned. */
void send_start(struct send *send, const struct context *context,
                const struct send_order *order);

enum send_state send_poll(struct send *send);

/* Ends it if it is running, and makes it idle. */
void send_release(struct send *send);

#endif
