#include "spank/collector/spool/spool.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/dir_list.h"
#include "common/files.h"

#define JOB_PREFIX "job-"
#define FALLBACK_PREFIX "kept-"
#define JOB_FILE "job"
#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

/* Whatever the umask. */
static int make_directory(int parent_fd, const char *name, mode_t mode)
{
    mode_t saved_umask = umask(0);
    int result = mkdirat(parent_fd, name, mode);

    umask(saved_umask);
    return result < 0 && errno != EEXIST ? -1 : 0;
}

/* Follows a link only if no user can have made it. */
static int descend(int parent_fd, const char *name, bool create)
{
    const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
    struct stat entry;

    if (fstatat(parent_fd, name, &entry, AT_SYMLINK_NOFOLLOW) < 0) {
        if (errno != ENOENT || !create
            || make_directory(parent_fd, name, 0755) < 0)
            return -1;
    } else if (S_ISLNK(entry.st_mode)
               && (entry.st_uid == 0 || entry.st_uid == geteuid())) {
        return openat(parent_fd, name, flags);
    }
    return openat(parent_fd, name, flags | O_NOFOLLOW);
}

int spool_open(struct spool *spool, const char *base, bool create,
               struct jm_error *error)
{
    char path[PATH_MAX];
    struct stat directory = {0};
    char *rest = path;
    const char *name;

    *spool = (struct spool){.fd = -1, .open_to_users = true};
    snprintf(spool->base, sizeof(spool->base), "%s", base);
    snprintf(path, sizeof(path), "%s", base);
    spool->base_fd = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    while (spool->base_fd >= 0 && (name = strtok_r(rest, "/", &rest))) {
        int parent_fd = spool->base_fd;

        spool->base_fd = descend(parent_fd, name, create);
        if (spool->base_fd >= 0 && fstat(spool->base_fd, &directory) == 0)
            spool->open_to_users &= (directory.st_mode & S_IXOTH) != 0;
        close(parent_fd);
    }
    if (spool->base_fd < 0)
        return jm_fail(error, "cannot open the spool %s: %s", base,
                       strerror(errno));
    if (directory.st_uid != geteuid()
        || directory.st_mode & (S_IWGRP | S_IWOTH)) {
        errno = EPERM;
        return jm_fail(error,
                       "the spool %s is not safe: it must belong to uid %u "
                       "and have mode 755",
                       base, geteuid());
    }
    return 0;
}

static void leave(struct spool *spool)
{
    if (spool->fd >= 0)
        close(spool->fd);
    spool->fd = -1;
}

void spool_close(struct spool *spool)
{
    leave(spool);
    if (spool->base_fd >= 0)
        close(spool->base_fd);
    spool->base_fd = -1;
}

const char *spool_job_name(uint32_t job_id, char name[SPOOL_NAME_BYTES_MAX])
{
    snprintf(name, SPOOL_NAME_BYTES_MAX, JOB_PREFIX "%u", job_id);
    return name;
}

bool spool_is_job(const char *name)
{
    return strncmp(name, JOB_PREFIX, strlen(JOB_PREFIX)) == 0;
}

bool spool_is_job_of(const char *name, uint32_t job_id)
{
    char own[SPOOL_NAME_BYTES_MAX];

    return strcmp(name, spool_job_name(job_id, own)) == 0;
}

bool spool_is_set_aside(const char *name)
{
    return strchr(name, '.') != NULL;
}

bool spool_is_fallback(const char *name)
{
    return strncmp(name, FALLBACK_PREFIX, strlen(FALLBACK_PREFIX)) == 0;
}

int spool_enter(struct spool *spool, const char *name, bool create,
                struct jm_error *error)
{
    leave(spool);
    snprintf(spool->name, sizeof(spool->name), "%s", name);
    if (!create || make_directory(spool->base_fd, spool->name, 0711) == 0)
        spool->fd = openat(spool->base_fd, spool->name, DIRECTORY_FLAGS);
    if (spool->fd < 0)
        return jm_fail(error, "cannot use the spool %s: %s", spool->base,
                       strerror(errno));
    return 0;
}

int spool_lock(struct spool *spool)
{
    struct stat locked;
    struct stat named;

    if (flock(spool->fd, LOCK_EX | LOCK_NB) < 0 || fstat(spool->fd, &locked) < 0
        || fstatat(spool->base_fd, spool->name, &named, AT_SYMLINK_NOFOLLOW)
               < 0)
        return -1;
    errno = ENOENT;
    return locked.st_ino == named.st_ino ? 0 : -1;
}

bool spool_is_locked(const struct spool *spool, const char *name)
{
    int fd = openat(spool->base_fd, name, DIRECTORY_FLAGS);
    bool is_locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0;

    if (fd >= 0)
        close(fd);
    return is_locked;
}

int spool_load_job(const struct spool *spool, struct job *job)
{
    struct records file = {0};
    int result = files_load(spool->fd, JOB_FILE, &file);

    if (result == 0)
        result =
            job_read(job, &(struct byte_span){(char *)file.data, file.size});
    records_release(&file);
    return result;
}

/* The file is written in place, in one call. Renaming a new one over it would
 * make ext4 wait for the disk at each step.
 */
int spool_save_job(const struct spool *spool, const struct job *job)
{
    int fd = openat(spool->fd, JOB_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    struct records file = {0};
    int result = -1;

    if (fd < 0)
        return -1;
    job_write(job, &file);
    if (!file.failed)
        result = files_write_at(fd, file.data, file.size, 0);
    records_release(&file);
    close(fd);
    return result;
}

int spool_make_fallback(const struct spool *spool, const struct jm_job *job,
                        char path[PATH_MAX])
{
    char name[32];

    snprintf(name, sizeof(name), FALLBACK_PREFIX "%u", job->uid);
    if (make_directory(spool->base_fd, name, 0700) < 0
        || fchownat(spool->base_fd, name, job->uid, (gid_t)-1,
                    AT_SYMLINK_NOFOLLOW)
               < 0)
        return -1;
    snprintf(path, PATH_MAX, "%s/%s", spool->base, name);
    return 0;
}

/* No link is followed, whatever the user has put there. */
void spool_remove_fallback(const struct spool *spool, const char *name)
{
    int fd = openat(spool->base_fd, name, DIRECTORY_FLAGS);
    struct dir_list jobs = dir_list_read(fd, ".");

    for (size_t i = 0; i < jobs.count; i++)
        files_remove_directory(fd, jobs.entries[i]->d_name);
    dir_list_release(&jobs);
    if (fd >= 0)
        close(fd);
    files_remove_directory(spool->base_fd, name);
}

void spool_set_aside(struct spool *spool)
{
    char name[SPOOL_NAME_BYTES_MAX];

    snprintf(name, sizeof(name), "%s.%lld.%d", spool->name,
             (long long)time(NULL), (int)getpid());
    if (!spool_is_set_aside(spool->name)
        && renameat(spool->base_fd, spool->name, spool->base_fd, name) == 0)
        memcpy(spool->name, name, sizeof(name));
}

void spool_remove(const struct spool *spool)
{
    files_remove_directory(spool->base_fd, spool->name);
}
