#include "spank/collector/tasks/oom.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jm/record.h"
#include "spank/system/cgroup.h"

#define COUNT_NAME "oom_kill "

static long read_count(int fd)
{
    char text[512] = "";
    const char *count;

    if (pread(fd, text, sizeof(text) - 1, 0) < 0)
        return -1;
    count = strstr(text, COUNT_NAME);
    return count ? strtol(count + strlen(COUNT_NAME), NULL, 10) : -1;
}

struct oom_count oom_count_open(int process_fd)
{
    struct oom_count count = {.fd = -1};
    struct cgroup cgroup;

    if (cgroup_find(&cgroup, process_fd, "memory") < 0)
        return count;
    count.fd = cgroup_open(
        &cgroup, cgroup.is_v2 ? "memory.events" : "memory.oom_control",
        O_RDONLY);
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
            || wait_status == W_EXITCODE(JM_EXIT_SIGNAL_BASE + SIGKILL, 0))
           && read_count(count->fd) > count->at_start;
}
