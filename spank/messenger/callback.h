/* Receives the gatherer's answer over TCP, for srun or a command. The sending
 * side is spank/collector/output/callback.h.
 */
#ifndef SPANK_MESSENGER_CALLBACK_H
#define SPANK_MESSENGER_CALLBACK_H

#include "spank/protocol/message.h"

/* Listens on the one address by which this host reaches `node`, and fills
 * `callback`. Returns the socket, or -1.
 */
int callback_listen(const char *node, struct callback *callback,
                    struct jm_error *error);

/* Waits for the next answer that has the token, and reads all of it into
 * `content`. Returns its enum callback_kind, or -1 if none came in time.
 */
int callback_receive(int listen_fd, const struct callback *callback,
                     long timeout_ms, struct records *content);

#endif
