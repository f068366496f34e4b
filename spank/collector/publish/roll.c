#include "spank/collector/publish/roll.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"

static const char *entry_name(char name[NAME_MAX + 1], const char *roll,
                              const char *node)
{
    snprintf(name, NAME_MAX + 1, "%s@%s", roll, node);
    return name;
}

static bool claim_if(int dir_fd, const char *roll, uint32_t node_count)
{
    /* Unlike stat, open makes NFS ask the server. */
    int fd = openat(dir_fd, roll, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat file;
    bool reached;

    if (fd < 0)
        return false;
    reached = fstat(fd, &file) == 0 && file.st_nlink == (nlink_t)node_count + 1;
    close(fd);
    return reached && unlinkat(dir_fd, roll, 0) == 0;
}

int roll_sign(int dir_fd, const char *roll, const char *node)
{
    char name[NAME_MAX + 1];

    if (files_create_mark(dir_fd, roll) < 0 && errno != EEXIST)
        return -1;
    if (linkat(dir_fd, roll, dir_fd, entry_name(name, roll, node), 0) < 0
        && errno != EEXIST)
        return -1;
    return 0;
}

bool roll_sign_last(int dir_fd, const char *roll, const char *node,
                    uint32_t node_count)
{
    return node_count <= 1 || roll_sign(dir_fd, roll, node) < 0
           || claim_if(dir_fd, roll, node_count);
}

bool roll_leave_last(int dir_fd, const char *roll, const char *node)
{
    char name[NAME_MAX + 1];

    return unlinkat(dir_fd, entry_name(name, roll, node), 0) == 0
           && claim_if(dir_fd, roll, 0);
}
