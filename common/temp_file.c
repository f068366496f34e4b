#include "common/temp_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define SLOT_COUNT 256
/* Where locks do not work, a file this old is taken as abandoned. */
#define ABANDONED_AFTER_S 3600

static bool is_still_named(int fd, const char *path)
{
    struct stat opened, named;

    return fstat(fd, &opened) == 0 && lstat(path, &named) == 0
           && opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

static bool is_abandoned(int fd)
{
    struct stat status;

    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    return errno != EWOULDBLOCK && fstat(fd, &status) == 0
           && time(NULL) - status.st_mtime > ABANDONED_AFTER_S;
}

static void remove_if_abandoned(const char *path)
{
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return;
    if (is_abandoned(fd) && is_still_named(fd, path))
        unlink(path);
    close(fd);
}

/* Fails with EEXIST if another merge has the name. */
static int claim(const char *path)
{
    int fd;

    remove_if_abandoned(path);
    fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return -1;
    /* Until it is locked, another merge may take it for abandoned. */
    if ((flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
        || !is_still_named(fd, path)) {
        close(fd);
        errno = EEXIST;
        return -1;
    }
    return fd;
}

/* The name has the host in it, because locks may not reach other hosts. It has
 * few variants, so that an abandoned file is found without listing the
 * directory.
 */
int temp_file_create(struct temp_file *temp, const char *target)
{
    const char *name = basename(target);
    char host[HOST_NAME_MAX + 1] = "";
    struct stat status;

    /* Renaming would replace a device such as /dev/null. */
    if (stat(target, &status) == 0 && !S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : EEXIST;
        return -1;
    }
    gethostname(host, sizeof(host) - 1);
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        if (snprintf(temp->path, sizeof(temp->path), "%.*s.%.160s.%s.%d.tmp",
                     (int)(name - target), target, name, host, slot)
            >= (int)sizeof(temp->path)) {
            errno = ENAMETOOLONG;
            return -1;
        }
        temp->fd = claim(temp->path);
        if (temp->fd >= 0)
            return 0;
        if (errno != EEXIST)
            break;
    }
    return -1;
}

int temp_file_commit(struct temp_file *temp, const char *target)
{
    /* The parts may be removed next, and NFS reports a full disk only now. */
    if ((fsync(temp->fd) < 0 && errno != EINVAL)
        || rename(temp->path, target) < 0) {
        temp_file_discard(temp);
        return -1;
    }
    close(temp->fd);
    return 0;
}

void temp_file_discard(struct temp_file *temp)
{
    int saved_errno = errno;

    unlink(temp->path);
    close(temp->fd);
    errno = saved_errno;
}

static int write_file(const char *path, int (*fill)(const void *, FILE *),
                      const void *context)
{
    FILE *out = fopen(path, "we");
    int result;

    if (!out)
        return -1;
    result = fill(context, out);
    return fclose(out) == 0 ? result : -1;
}

int temp_file_save(const char *target,
                   int (*fill)(const void *context, FILE *out),
                   const void *context)
{
    struct temp_file temp;
    struct stat status;

    if (lstat(target, &status) == 0 && !S_ISREG(status.st_mode))
        return write_file(target, fill, context);
    if (temp_file_create(&temp, target) < 0)
        return -1;
    if (write_file(temp.path, fill, context) < 0) {
        temp_file_discard(&temp);
        return -1;
    }
    return temp_file_commit(&temp, target);
}
