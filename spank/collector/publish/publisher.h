/* Runs publications one at a time, each in a child that has left root. So root
 * never touches a path that a user named, and a stalled file system never
 * stalls the sampling.
 */
#ifndef SPANK_COLLECTOR_PUBLISH_PUBLISHER_H
#define SPANK_COLLECTOR_PUBLISH_PUBLISHER_H

#include "jm/config.h"
#include "spank/collector/publish/publication.h"
#include "spank/collector/spool/journal.h"
#include "spank/collector/spool/spool.h"

struct queued_publication;

/* There is one for each audience, so that neither waits for the other. */
struct publisher {
    enum job_audience audience;
    const struct jm_config *config;
    struct job *job;
    const struct spool *spool;
    const struct journal *journal;
    /* Adds the records that follow the log. It is called in the child. */
    void (*add_unlogged)(void *context, struct records *records);
    void *context;

    struct jm_groups groups; /* from the latest step */
    bool up_to_date;         /* the user's directory has all there is */

    struct queued_publication *queue;
    pid_t child;
    bool changed_since_fork;
    char refuge[PATH_MAX];
};

/* Keeps a copy of `reply_fd`, which may be -1, until the publication is over.
 * One that ends the job marks it as delivered, if it succeeds.
 */
void publisher_add(struct publisher *publisher,
                   const struct publication *publication, int reply_fd);

void publisher_note_change(struct publisher *publisher);
bool publisher_is_busy(const struct publisher *publisher);

/* Call on SIGCHLD. */
void publisher_reap(struct publisher *publisher);

#endif
