#include "common/archive_key.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int read_key(int fd, char key[KEY_DIGITS + 1])
{
    bool is_whole = read(fd, key, KEY_DIGITS) == KEY_DIGITS;

    close(fd);
    key[is_whole ? KEY_DIGITS : 0] = '\0';
    errno = EBADMSG;
    return strspn(key, "0123456789abcdef") == KEY_DIGITS ? 0 : -1;
}

/* Another user may have taken the name first. */
static bool is_copy_of(uid_t uid, const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_uid == uid
           && status->st_nlink == 1 && status->st_size == KEY_DIGITS;
}

static void name_copy(const char *archive, uid_t uid, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/" ARCHIVE_KEY_COPIES "/%u", archive, uid);
}

int archive_key_read(const char *archive, uid_t uid, char key[KEY_DIGITS + 1])
{
    char path[PATH_MAX];
    struct stat status;
    int fd;

    snprintf(path, sizeof(path), "%s/" ARCHIVE_KEYS "/%u", archive, uid);
    fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && errno == EACCES) {
        name_copy(archive, uid, path);
        if (lstat(path, &status) == 0 && is_copy_of(uid, &status))
            fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
        errno = EACCES;
    }
    return fd < 0 ? -1 : read_key(fd, key);
}

static int write_copy(const char *path, const char *key)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
    bool is_written = fd >= 0 && write(fd, key, KEY_DIGITS) == KEY_DIGITS;

    return (fd >= 0 && close(fd) < 0) || !is_written ? -1 : 0;
}

int archive_key_hand_over(const char *archive, uid_t uid)
{
    char path[PATH_MAX], key[KEY_DIGITS + 1];
    uid_t owner = geteuid();
    struct stat status;
    int result;

    snprintf(path, sizeof(path), "%s/" ARCHIVE_KEY_COPIES, archive);
    if (uid == owner || uid == 0 || lstat(path, &status) < 0)
        return 0;
    name_copy(archive, uid, path);
    if (lstat(path, &status) == 0 && is_copy_of(uid, &status))
        return 0;
    if (archive_key_read(archive, uid, key) < 0
        || (remove(path) < 0 && errno != ENOENT) || seteuid(0) < 0)
        return -1;
    result = seteuid(uid) < 0 ? -1 : write_copy(path, key);
    /* To go on as the wrong user would be worse than to stop. */
    if (seteuid(0) < 0 || seteuid(owner) < 0)
        abort();
    return result;
}
