#include "spank/collector/tasks/oom.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spank/sensors/text_file.h"

#define CGROUP_ROOT "/sys/fs/cgroup"
#define COUNT_NAME "oom_kill "
/* How a shell or mpirun passes on a child's death. */
#define EXIT_SIGNAL_BASE 128

static long read_count(int fd)
{
    char text[512] = "";
    const char *count;

    if (pread(fd, text, sizeof(text) - 1, 0) < 0)
        return -1;
    count = strstr(text, COUNT_NAME);
    return count ? strtol(count + strlen(COUNT_NAME), NULL, 10) : -1;
}

/* `mark` is what precedes the cgroup's path in /proc/PID/cgroup. */
static int open_in_cgroup(const char *cgroups, const char *mark,
                          const char *mount, const char *file)
{
    const char *cgroup = strstr(cgroups, mark);
    char path[PATH_MAX];

    if (!cgroup || strstr(cgroup, "/.."))
        return -1;
    cgroup += strlen(mark);
    snprintf(path, sizeof(path), "%s%.*s/%s", mount, (int)strcspn(cgroup, "\n"),
             cgroup, file);
    return open(path, O_RDONLY | O_CLOEXEC);
}

struct oom_count oom_count_open(int process_fd)
{
    struct oom_count count = {.fd = -1};
    char cgroups[4096];

    if (text_file_read(process_fd, "cgroup", cgroups, sizeof(cgroups)) < 0)
        return count;
    count.fd = open_in_cgroup(cgroups, ":memory:", CGROUP_ROOT "/memory",
                              "memory.oom_control");
    if (count.fd < 0)
        count.fd = open_in_cgroup(cgroups, "0::", CGROUP_ROOT, "memory.events");
    count.at_start = read_count(count.fd);
    return count;
}

void oom_count_close(struct oom_count *count)
{
    if (count->fd >= 0)
        close(count->fd);
    count->fd = -1;
}

bool oom_killed(const struct oom_count *count, int32_t wait_status)
{
    return (wait_status == SIGKILL
            || wait_status == W_EXITCODE(EXIT_SIGNAL_BASE + SIGKILL, 0))
           && read_count(count->fd) > count->at_start;
}
