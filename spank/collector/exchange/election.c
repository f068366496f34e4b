#include "spank/collector/exchange/election.h"

#include "spank/collector/exchange/round.h"

bool election_start(struct send *send, const struct context *context,
                    enum message_type type)
{
    static struct message message;
    struct node_set nodes = {0}, order = {0};
    size_t own = job_list_nodes(context->job, &nodes);
    size_t group = own - own % ROUND_GROUP_SIZE;

    /* Its own group comes first, so that the job's first node hears from only
     * one node of each. This node comes last, to show whether messages work at
     * all.
     */
    node_set_add_range(&order, &nodes, group, own);
    node_set_add_range(&order, &nodes, 0, group);
    node_set_add_range(&order, &nodes, own, own + 1);
    message_init(&message, type);
    if (own > 0)
        send_start(send, context,
                   &(struct send_order){.nodes = &order, .message = &message});
    node_set_release(&nodes);
    node_set_release(&order);
    return own > 0;
}

enum election_result election_poll(struct send *send,
                                   const struct context *context)
{
    const struct node_id own = job_own_node(context->job);

    switch (send_poll(send)) {
    case SEND_RUNNING:
        return ELECTION_RUNNING;
    case SEND_REACHED:
        return node_set_find(&send->reached, &own) < 0 ? ELECTION_LOST
                                                       : ELECTION_WON;
    case SEND_NOBODY:
        return ELECTION_WON;
    default:
        return ELECTION_UNKNOWN;
    }
}
