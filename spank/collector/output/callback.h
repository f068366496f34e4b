/* Sends an answer over TCP to the messenger that srun or a command has started.
 * The job's user names the address, so the caller must have become that user.
 */
#ifndef SPANK_COLLECTOR_OUTPUT_CALLBACK_H
#define SPANK_COLLECTOR_OUTPUT_CALLBACK_H

#include "spank/protocol/message.h"

/* For CALLBACK_TEXT the content is text, and else parts as a message has them.
 */
int callback_answer(const struct callback *callback, enum callback_kind kind,
                    struct byte_span content, struct jm_error *error);

#endif
