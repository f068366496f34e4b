/* A job's directory in the node's spool. Its lock, which dies with its holder,
 * says that a collector is running.
 */
#ifndef SPANK_COLLECTOR_SPOOL_SPOOL_H
#define SPANK_COLLECTOR_SPOOL_SPOOL_H

#include "spank/collector/spool/job.h"

#define SPOOL_CONTROL_SOCKET "control"
#define SPOOL_RANK_SOCKET "ranks"
#define SPOOL_NAME_BYTES_MAX 64

struct spool {
    int base_fd;
    int fd; /* the job's directory */
    char base[PATH_MAX];
    char name[SPOOL_NAME_BYTES_MAX];
    bool open_to_users; /* whether they can reach a socket in it */
};

/* Opens the spool itself, making it if `create`. Refuses one that a user could
 * have steered or could write.
 */
int spool_open(struct spool *spool, const char *base, bool create,
               struct jm_error *error);
void spool_close(struct spool *spool);

/* The spool holds jobs' directories, some set aside, and users' fallback
 * directories. */
const char *spool_job_name(uint32_t job_id, char name[SPOOL_NAME_BYTES_MAX]);
bool spool_is_job(const char *name);
bool spool_is_job_of(const char *name, uint32_t job_id);
bool spool_is_set_aside(const char *name);
bool spool_is_fallback(const char *name);

/* Opens the directory of a job. Fails with ENOENT if it is not there and not to
 * be made.
 */
int spool_enter(struct spool *spool, const char *name, bool create,
                struct jm_error *error);

/* Fails with EWOULDBLOCK if a collector runs, and with ENOENT if the directory
 * has been removed since it was entered.
 */
int spool_lock(struct spool *spool);

/* Whether a collector holds that directory. */
bool spool_is_locked(const struct spool *spool, const char *name);

int spool_load_job(const struct spool *spool, struct job *job);
int spool_save_job(const struct spool *spool, const struct job *job);

/* Makes a directory that the job's user owns, for a report that fits nowhere
 * else.
 */
int spool_make_fallback(const struct spool *spool, const struct jm_job *job,
                        char path[PATH_MAX]);

void spool_remove_fallback(const struct spool *spool, const char *name);

/* For a job that has ended: frees its name for the next job of that id, and
 * keeps its data until it is delivered.
 */
void spool_set_aside(struct spool *spool);

void spool_remove(const struct spool *spool);

#endif
