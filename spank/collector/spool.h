/* A job's folder in the node's spool. Its lock, which dies with its holder,
 * says that a collector is running.
 */
#ifndef COLLECTOR_SPOOL_H
#define COLLECTOR_SPOOL_H

#include "spank/collector/job.h"

#define SPOOL_CONTROL_SOCKET "control"
#define SPOOL_RANK_SOCKET "ranks"

struct spool {
    int base_fd;
    int fd; /* the job's folder */
    char base[PATH_MAX];
    char name[32];
    bool open_to_users; /* whether they can reach a socket in it */
};

/* Opens the spool itself, making it if `create`. Refuses one that a user could
 * have steered or could write.
 */
int spool_open(struct spool *spool, const char *base, bool create,
               struct jm_error *error);
void spool_close(struct spool *spool);

/* Opens the folder of a job. Fails with ENOENT if it is not there and not to be
 * made.
 */
int spool_enter(struct spool *spool, uint32_t job_id, bool create,
                struct jm_error *error);

/* Fails with EWOULDBLOCK if a collector runs, and with ENOENT if the folder has
 * been removed since it was entered.
 */
int spool_lock(struct spool *spool);

int spool_load_job(const struct spool *spool, struct job *job);
int spool_save_job(const struct spool *spool, const struct job *job);

/* Notes that the user's folder has all that the spool has. */
void spool_mark_published(const struct spool *spool);

/* Returns whether it was so, and forgets it. */
bool spool_take_published(const struct spool *spool);

/* Makes a folder that the job's user owns, for data that fits nowhere else. */
int spool_make_refuge(const struct spool *spool, const struct jm_job *job,
                      char path[PATH_MAX]);

/* Frees the job's name for a new job of the same id, and keeps the data. */
int spool_set_aside(const struct spool *spool);

void spool_remove(const struct spool *spool);

#endif
