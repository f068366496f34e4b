#include "spank/system/cgroup.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/text_file.h"
#include "jm/error.h"

#define MOUNT "/sys/fs/cgroup"
#define LIST_BYTES_MAX 4096

static bool lists(char *controllers, const char *wanted)
{
    const char *name;

    while ((name = strsep(&controllers, ",")))
        if (strcmp(name, wanted) == 0)
            return true;
    return false;
}

int cgroup_parse(struct cgroup *cgroup, const char *cgroups,
                 const char *controller)
{
    char copy[LIST_BYTES_MAX], *rest = copy, *line;
    const char *path = NULL;

    snprintf(copy, sizeof(copy), "%s", cgroups);
    cgroup->is_v2 = true;
    /* Each line is NUMBER:CONTROLLERS:PATH, and v2 names no controller. */
    while (cgroup->is_v2 && (line = strsep(&rest, "\n"))) {
        char *controllers;

        strsep(&line, ":");
        controllers = strsep(&line, ":");
        if (!line)
            continue;
        cgroup->is_v2 = !lists(controllers, controller);
        if (!*controllers || !cgroup->is_v2)
            path = line;
    }
    if (!path || strstr(path, "/.."))
        return -1;
    snprintf(cgroup->directory, sizeof(cgroup->directory), MOUNT "%s%s%s",
             cgroup->is_v2 ? "" : "/", cgroup->is_v2 ? "" : controller, path);
    return 0;
}

int cgroup_find(struct cgroup *cgroup, int process_fd, const char *controller)
{
    char cgroups[LIST_BYTES_MAX];

    if (text_file_read(process_fd, "cgroup", cgroups, sizeof(cgroups)) < 0)
        return -1;
    return cgroup_parse(cgroup, cgroups, controller);
}

int cgroup_ascend_to_job(struct cgroup *cgroup)
{
    char *step = strstr(cgroup->directory, "/step_");

    if (!step)
        return -1;
    *step = '\0';
    return 0;
}

int cgroup_open(const struct cgroup *cgroup, const char *file, int flags)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", cgroup->directory, file);
    return open(path, flags | O_CLOEXEC);
}

/* v2 takes processes only in leaves, and Slurm keeps one beside the jobs. */
static int open_way_out(struct cgroup *cgroup, const char *controller)
{
    if (cgroup->is_v2)
        return cgroup_ascend_to_job(cgroup) < 0
                   ? -1
                   : cgroup_open(cgroup, "../system/cgroup.procs", O_WRONLY);
    if (!strstr(cgroup->directory, "/job_"))
        return -1;
    snprintf(cgroup->directory, sizeof(cgroup->directory), MOUNT "/%s",
             controller);
    return cgroup_open(cgroup, "cgroup.procs", O_WRONLY);
}

void cgroup_leave_job(void)
{
    static const char *const controllers[] = {"freezer", "cpuset", "memory",
                                              "devices", "cpuacct"};
    char cgroups[LIST_BYTES_MAX];

    if (text_file_read(AT_FDCWD, "/proc/self/cgroup", cgroups, sizeof(cgroups))
        < 0)
        return;
    for (size_t i = 0; i < JM_COUNT(controllers); i++) {
        struct cgroup cgroup;
        int fd = cgroup_parse(&cgroup, cgroups, controllers[i]) < 0
                     ? -1
                     : open_way_out(&cgroup, controllers[i]);

        if (fd < 0)
            continue;
        dprintf(fd, "%d", (int)getpid());
        close(fd);
        if (cgroup.is_v2)
            return;
    }
}
