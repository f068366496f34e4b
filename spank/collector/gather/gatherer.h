/* The role of the job's first node that has a collector. It runs gatherings one
 * at a time, and tells those who wait for them.
 */
#ifndef SPANK_COLLECTOR_GATHER_GATHERER_H
#define SPANK_COLLECTOR_GATHER_GATHERER_H

#include "spank/collector/gather/gathering.h"

/* Each summary merges the whole job so far. After this many, srun no longer
 * waits for one, so that a step's cost does not grow with the steps before it.
 */
#define GATHERER_SUMMARIES_MAX 20

struct gatherer;

/* NULL if memory ran out. */
struct gatherer *gatherer_create(const struct context *context);
void gatherer_destroy(struct gatherer *gatherer);

/* Takes a MESSAGE_ASK_SUMMARY or a MESSAGE_ASK_PARTS. */
void gatherer_take_request(struct gatherer *gatherer,
                           const struct message *message);

/* The batch script has ended. See listener_at_file() for the descriptors. */
void gatherer_take_batch_end(struct gatherer *gatherer, int output_fd,
                             int client_fd);

/* Takes note of a MESSAGE_PARTS. */
void gatherer_take_answer(struct gatherer *gatherer,
                          const struct message *message);

/* Queues the gathering for the job's end, and takes over `nodes`. */
void gatherer_begin_final(struct gatherer *gatherer, struct node_set *nodes);

/* Gives that gathering up, because another node has taken over. */
void gatherer_cancel_final(struct gatherer *gatherer);

/* The result of that gathering once it is over, and until then NULL. */
const struct gathering_result *
gatherer_final_result(const struct gatherer *gatherer);

/* For those who wait here, when another node has made the final report. */
void gatherer_take_final_summary(struct gatherer *gatherer,
                                 const char *summary);

/* Call before each wait. */
void gatherer_advance(struct gatherer *gatherer);

/* Whether a gathering runs, or someone is being told its result. */
bool gatherer_is_busy(const struct gatherer *gatherer);

#endif
