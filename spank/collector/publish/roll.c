#include "spank/collector/publish/roll.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "spank/collector/files.h"

static const char *entry_name(char name[NAME_MAX + 1], const char *roll,
                              const char *node)
{
    snprintf(name, NAME_MAX + 1, "%s@%s", roll, node);
    return name;
}

static bool claim_if(int folder_fd, const char *roll, uint32_t node_count)
{
    /* Unlike stat, open makes NFS ask the server. */
    int fd = openat(folder_fd, roll, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat file;
    bool reached;

    if (fd < 0)
        return false;
    reached = fstat(fd, &file) == 0 && file.st_nlink == (nlink_t)node_count + 1;
    close(fd);
    return reached && unlinkat(folder_fd, roll, 0) == 0;
}

int roll_sign(int folder_fd, const char *roll, const char *node)
{
    char name[NAME_MAX + 1];

    if (files_create_mark(folder_fd, roll) < 0 && errno != EEXIST)
        return -1;
    if (linkat(folder_fd, roll, folder_fd, entry_name(name, roll, node), 0) < 0
        && errno != EEXIST)
        return -1;
    return 0;
}

bool roll_sign_last(int folder_fd, const char *roll, const char *node,
                    uint32_t node_count)
{
    return node_count <= 1 || roll_sign(folder_fd, roll, node) < 0
           || claim_if(folder_fd, roll, node_count);
}

bool roll_leave_last(int folder_fd, const char *roll, const char *node)
{
    char name[NAME_MAX + 1];

    return unlinkat(folder_fd, entry_name(name, roll, node), 0) == 0
           && claim_if(folder_fd, roll, 0);
}
