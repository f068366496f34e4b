/* The site's archive, and the rights of the caller in it.
 *
 *   CLUSTER/YYYY/MM/DD/UID-KEY/  one user's jobs that ended on that UTC day
 *       STEM.h5                  a report
 *       STEM.json                its accounting row, which outlives it
 *   .incoming/                   parts, as the nodes deliver them
 *   .keys/UID                    KEY, which only that user may read
 *   .keys/copies/UID             the user's own copy, where there are no ACLs
 *   .index/                      the index, its lock and its shards
 *   .work/                       temporary copies: see sandbox.h
 *
 * One user owns all of it. Others cannot list a day's directory, nor guess the
 * name of a directory in it that is not theirs.
 */
#ifndef AGG_SITE_ARCHIVE_ARCHIVE_H
#define AGG_SITE_ARCHIVE_ARCHIVE_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "jm/error.h"
#include "jm/record.h"

#define ARCHIVE_INDEX ".index"
#define ARCHIVE_WORK ".work"
#define ARCHIVE_ROW_SUFFIX ".json"
/* Leaves room for the names below it. */
#define ARCHIVE_ROOT_MAX (PATH_MAX - 1024)

struct archive {
    char root[ARCHIVE_ROOT_MAX];
    bool is_owner; /* others see only their own jobs, and write nothing */
    bool was_root;
    gid_t root_gid;
    mode_t caller_umask;
    /* Is called for each thing that is skipped. */
    void (*warn)(const char *text);
};

/* `directory` is NULL for the configured archive, and errno is ENOTSUP if there
 * is none. Until archive_close(), root takes on the owner's effective ids,
 * since root may be squashed and must leave no file that the owner cannot
 * change.
 */
int archive_open(struct archive *archive, const char *directory,
                 void (*warn)(const char *text), struct jm_error *error);
void archive_close(struct archive *archive);

/* Writes the root, a slash and the rest into `path`, and returns that. */
JM_PRINTF(3, 4)
char *archive_path(const struct archive *archive, char path[PATH_MAX],
                   const char *format, ...);

/* Makes the directory unless it is there, whatever the umask. */
int archive_make_directory(const char *path, mode_t mode,
                           struct jm_error *error);

/* Opens `path` and waits for its lock, which ends with the descriptor. Where
 * the file system has no locks, fails only if the lock is `needed`.
 */
int archive_lock(const char *path, bool needed);

/* Lets `uid` read a file or directory of the owner's, and nobody else. Returns
 * 1, 0 if the file system has no POSIX ACLs, or -1.
 */
int archive_grant(const char *path, long long uid, struct jm_error *error);

/* Fills `error` with "cannot VERB PATH" and errno. */
int archive_fail(struct jm_error *error, const char *verb, const char *path);

#endif
