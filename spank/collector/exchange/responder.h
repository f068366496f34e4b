/* Answers other nodes' MESSAGE_COLLECT, with this node's part and all that it
 * holds. For a branch of the tree, it first asks the branch's other nodes.
 */
#ifndef SPANK_COLLECTOR_EXCHANGE_RESPONDER_H
#define SPANK_COLLECTOR_EXCHANGE_RESPONDER_H

#include "spank/collector/exchange/context.h"

struct responder;

/* NULL if memory ran out. */
struct responder *responder_create(const struct context *context);
void responder_destroy(struct responder *responder);

/* A question that is already being answered is ignored. */
void responder_take_question(struct responder *responder,
                             const struct message *message);

/* Takes note of a MESSAGE_PARTS from a node of its branch. */
void responder_take_answer(struct responder *responder,
                           const struct message *message);

/* Call before each wait. */
void responder_advance(struct responder *responder);

bool responder_is_idle(const struct responder *responder);

/* Whether a gatherer is waiting for this node's final part. */
bool responder_owes_final_part(const struct responder *responder);

#endif
