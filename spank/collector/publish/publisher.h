/* Runs publications one at a time, each in a child that has become the job's
 * user. So root never touches a path that a user named, and a stalled file
 * system never stalls the sampling.
 */
#ifndef PUBLISH_PUBLISHER_H
#define PUBLISH_PUBLISHER_H

#include "spank/collector/journal.h"
#include "spank/collector/publish/publication.h"
#include "spank/collector/spool.h"

struct queued_publication;

struct publisher {
    struct job *job;
    const struct spool *spool;
    const struct journal *journal;
    /* Adds the records that follow the log. It is called in the child. */
    void (*add_unlogged)(void *context, struct records *records);
    void *context;

    bool up_to_date;    /* the user's folder has all there is */
    bool job_delivered; /* and the job has ended: the spool can go */

    struct queued_publication *queue;
    pid_t child;
    bool changed_since_fork;
    char refuge[PATH_MAX];
};

/* Keeps a copy of `reply_fd`, which may be -1, until the publication is over.
 */
void publisher_add(struct publisher *publisher,
                   const struct publication *publication, int reply_fd);

void publisher_note_change(struct publisher *publisher);
bool publisher_is_busy(const struct publisher *publisher);

/* Call on SIGCHLD. */
void publisher_reap(struct publisher *publisher);

#endif
