/* Checks a message that has arrived, and stores the parts that it holds. */
#ifndef SPANK_COLLECTOR_EXCHANGE_INTAKE_H
#define SPANK_COLLECTOR_EXCHANGE_INTAKE_H

#include "spank/collector/exchange/context.h"

/* Reads the message at the front of `input`. Fails unless it is about this job,
 * and its sender may send one of its type. Any bytes are safe to read.
 */
int intake_read(const struct job *job, bool is_trusted, struct byte_span *input,
                struct message *message, struct jm_error *error);

/* Takes what follows a MESSAGE_PARTS. Logs each part that it drops. Fails if
 * the rest is malformed, and then the message does not count as an answer.
 */
int intake_parts(const struct context *context, const struct message *message,
                 struct byte_span input, struct jm_error *error);

/* How far this node's clock is ahead of the sender's. The true figure is
 * between the bounds, which differ by the time that messages take.
 */
double intake_clock_offset_s(double least_s, double most_s);

#endif
