/* A job's records in the spool, kept so that the collector may die at any
 * moment.
 *
 * What has ended goes into a log that only grows. What is still running goes
 * into one of two checkpoint files in turn, with the log's length at that
 * moment. So the newer whole checkpoint, after that much of the log, is a part
 * in which everything stands exactly once.
 */
#ifndef SPANK_COLLECTOR_SPOOL_JOURNAL_H
#define SPANK_COLLECTOR_SPOOL_JOURNAL_H

#include <sys/types.h>

#include "common/records.h"

struct journal {
    int log_fd;
    off_t log_bytes;
    /* Records for the log. They stay here while the disk is full. */
    struct records pending;
    int checkpoint_fds[2];
    uint64_t sequence;
};

/* Starts a journal, or goes on with one. What was running at its last
 * checkpoint becomes pending.
 */
int journal_open(struct journal *journal, int dir_fd);
void journal_close(struct journal *journal);

/* Appends the pending records to the log and checkpoints `running`. */
int journal_commit(struct journal *journal, const struct records *running);

/* Adds the records of the log, the pending ones and `running` to `out`,
 * compressed, and without the part's header.
 */
int journal_compress(const struct journal *journal,
                     const struct records *running, struct records *out);

#endif
