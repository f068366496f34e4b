/* The socket at which slurmd delivers a job's messages. */
#ifndef SPANK_COLLECTOR_EXCHANGE_MAILBOX_H
#define SPANK_COLLECTOR_EXCHANGE_MAILBOX_H

#include <sys/types.h>

#include "common/records.h"

struct mailbox;

/* Listens at `name` in `directory`, which it makes, for root and for `uid`. A
 * message of root's may have `bytes_max` bytes. NULL on failure.
 */
struct mailbox *mailbox_open(const char *directory, const char *name, uid_t uid,
                             size_t bytes_max, struct jm_error *error);
void mailbox_close(struct mailbox *mailbox);

/* Drops the senders that are too slow. While `paused`, it takes no new message,
 * and senders wait in slurmd. Call before each wait.
 */
void mailbox_advance(struct mailbox *mailbox, bool paused);

/* Gives a message that has arrived whole, for the caller to release.
 * `is_trusted` says that it is from root, or whoever else runs the collectors.
 */
bool mailbox_take(struct mailbox *mailbox, struct records *content,
                  bool *is_trusted);

#endif
