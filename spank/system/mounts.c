#include "spank/system/mounts.h"

#include <fcntl.h>
#include <string.h>
#include <sys/vfs.h>

#include <linux/magic.h>

#include "common/files.h"

#define MOUNTINFO_BYTES_MAX (8 << 20)

/* A line is "ID PARENT DEVICE ROOT POINT OPTIONS... - TYPE ...". Spaces in
 * paths are escaped.
 */
static bool is_private(const char *line, const char *own_mounts,
                       char point[1024])
{
    char device[32], root[1024], wanted[4096];
    const char *type = strstr(line, " - ");

    if (sscanf(line, "%*s %*s %31s %1023s %1023s", device, root, point) != 3
        || !type)
        return false;
    snprintf(wanted, sizeof(wanted), " %s %s %s ", device, root, point);
    if (strstr(own_mounts, wanted) || strcmp(point, "/") == 0)
        return false;
    /* A private directory is a new tmpfs, or is bound from one of the node's
     * file systems. Anything else may just have been mounted automatically.
     */
    snprintf(wanted, sizeof(wanted), " %s ", device);
    return strncmp(type, " - tmpfs ", strlen(" - tmpfs ")) == 0
           || strstr(own_mounts, wanted);
}

void mounts_find_private(const char *task_mounts, const char *own_mounts,
                         char *list, size_t size)
{
    size_t length = 0;

    list[0] = '\0';
    for (const char *next = task_mounts; *next;) {
        const char *end = strchrnul(next, '\n');
        char line[4096], point[1024];

        snprintf(line, sizeof(line), "%.*s", (int)(end - next), next);
        if (is_private(line, own_mounts, point)
            && length + strlen(point) + 1 < size)
            length +=
                (size_t)snprintf(list + length, size - length, "%s ", point);
        next = end + (*end == '\n');
    }
}

int mounts_read_private(int mountinfo_fd, char *list, size_t size)
{
    struct records task = {.limit = MOUNTINFO_BYTES_MAX};
    struct records own = {.limit = MOUNTINFO_BYTES_MAX};
    struct statfs system;
    int result = -1;

    if (fstatfs(mountinfo_fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC
        && files_read_all(mountinfo_fd, &task) == 0
        && files_load(AT_FDCWD, "/proc/self/mountinfo", &own) == 0) {
        records_add_bytes(&task, "", 1);
        records_add_bytes(&own, "", 1);
        result = task.failed || own.failed ? -1 : 0;
    }
    if (result == 0)
        mounts_find_private((char *)task.data, (char *)own.data, list, size);
    records_release(&task);
    records_release(&own);
    return result;
}

bool mounts_list_covers(const char *list, const char *path)
{
    for (size_t length; (length = strcspn(list, " ")) > 0 && list[length];
         list += length + 1)
        if (strncmp(list, path, length) == 0
            && (path[length] == '/' || !path[length]))
            return true;
    return false;
}
