#include "agg/site/archive/archive.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/acl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "jm/config.h"

int archive_fail(struct jm_error *error, const char *verb, const char *path)
{
    return jm_fail(error, "cannot %s %s: %s", verb, path, strerror(errno));
}

static const char *find_configured(struct jm_error *error)
{
    const struct jm_site_config *site = jm_site_config();

    if (*site->config.archive)
        return site->config.archive;
    errno = ENOTSUP;
    jm_fail(error,
            "there is no archive: set [site] archive in %s, or name one with "
            "--archive",
            site->path);
    return NULL;
}

static int become_owner(struct archive *archive, const struct stat *owned,
                        struct jm_error *error)
{
    const struct passwd *user = getpwuid(owned->st_uid);
    gid_t gid = user ? user->pw_gid : owned->st_gid;

    archive->was_root = true;
    archive->root_gid = getegid();
    if ((user ? initgroups(user->pw_name, gid) : setgroups(0, NULL)) == 0
        && setegid(gid) == 0 && seteuid(owned->st_uid) == 0)
        return 0;
    jm_fail(error, "cannot become uid %u, who owns the archive %s: %s",
            owned->st_uid, archive->root, strerror(errno));
    archive_close(archive);
    return -1;
}

int archive_open(struct archive *archive, const char *directory,
                 void (*warn)(const char *text), struct jm_error *error)
{
    struct stat owned, incoming;
    char path[PATH_MAX];

    *archive = (struct archive){.warn = warn};
    if (!directory)
        directory = find_configured(error);
    if (!directory)
        return -1;
    if (!realpath(directory, path) || stat(path, &owned) < 0)
        return jm_fail(error,
                       "cannot open the archive %s: %s; check that it is "
                       "mounted here",
                       directory, strerror(errno));
    if (!S_ISDIR(owned.st_mode) || strlen(path) >= sizeof(archive->root))
        return jm_fail(error,
                       "the archive %.200s must be a directory with a "
                       "path under %d bytes",
                       directory, ARCHIVE_ROOT_MAX);
    snprintf(archive->root, sizeof(archive->root), "%s", path);
    /* The nodes create the inbox as archive_user, so its owner is that user. */
    if (lstat(archive_path(archive, path, JM_ARCHIVE_INBOX), &incoming) == 0)
        owned = incoming;
    /* Without ACLs, this is all that keeps others out. */
    archive->caller_umask = umask(077);
    if (geteuid() == 0 && owned.st_uid != 0
        && become_owner(archive, &owned, error) < 0)
        return -1;
    archive->is_owner = geteuid() == owned.st_uid;
    return 0;
}

void archive_close(struct archive *archive)
{
    if (archive->was_root && seteuid(0) == 0 && setegid(archive->root_gid) == 0)
        setgroups(0, NULL);
    umask(archive->caller_umask);
}

char *archive_path(const struct archive *archive, char path[PATH_MAX],
                   const char *format, ...)
{
    size_t length = (size_t)snprintf(path, PATH_MAX, "%s/", archive->root);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(path + length, PATH_MAX - length, format, arguments);
    va_end(arguments);
    return path;
}

int archive_make_directory(const char *path, mode_t mode,
                           struct jm_error *error)
{
    mode_t mask = umask(0);
    int result = mkdir(path, mode);

    umask(mask);
    return result < 0 && errno != EEXIST ? archive_fail(error, "make", path)
                                         : 0;
}

int archive_lock(const char *path, bool needed)
{
    int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    int saved_errno;

    if (fd < 0 || flock(fd, LOCK_EX) == 0 || !needed)
        return fd;
    saved_errno = errno;
    close(fd);
    errno = saved_errno;
    return -1;
}

int archive_grant(const char *path, long long uid, struct jm_error *error)
{
    struct stat status;
    const char *enter;
    char text[96];
    acl_t acl;
    int result;

    if (stat(path, &status) < 0)
        return archive_fail(error, "find", path);
    enter = S_ISDIR(status.st_mode) ? "x" : "-";
    snprintf(text, sizeof(text), "u::rw%s,u:%lld:r-%s,g::---,m::r-%s,o::---",
             enter, uid, enter, enter);
    acl = acl_from_text(text);
    result = acl ? acl_set_file(path, ACL_TYPE_ACCESS, acl) : -1;
    if (result == 0)
        result = 1;
    else
        result =
            errno == ENOTSUP ? 0 : archive_fail(error, "set the ACL of", path);
    acl_free(acl);
    return result;
}
