/* One round of asking a set of nodes for their parts.
 *
 * The nodes form a tree. The first ROUND_GROUP_SIZE of them are asked directly.
 * The rest are divided into at most that many branches, and the first node of a
 * branch that has a collector runs a round of its own and relays the parts.
 *
 * A round only keeps track of who has answered. The parts themselves go into
 * the store as they arrive.
 */
#ifndef SPANK_COLLECTOR_EXCHANGE_ROUND_H
#define SPANK_COLLECTOR_EXCHANGE_ROUND_H

#include "spank/collector/exchange/context.h"

#define ROUND_GROUP_SIZE 64

struct round;

/* This node is skipped if it is in the set. NULL if memory ran out. */
struct round *round_create(const struct context *context,
                           const struct node_set *nodes,
                           struct collect_terms terms);
void round_destroy(struct round *round);

/* Takes note of a MESSAGE_PARTS, if it belongs to this round. */
void round_take_answer(struct round *round, const struct message *message);

/* Returns true once each node has answered, has turned out to have no
 * collector, or has been waited for long enough. Call before each wait.
 */
bool round_advance(struct round *round);

/* How long a node waits for that moment before it answers with what it has. */
double round_patience_s(enum collect_moment moment);

#endif
