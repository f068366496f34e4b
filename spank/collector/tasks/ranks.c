#include "spank/collector/tasks/ranks.h"

#include <sys/socket.h>
#include <unistd.h>

#define ANCESTORS_MAX 64

static struct task *find_task(struct step_list running, pid_t pid)
{
    struct task *task = NULL;

    for (size_t i = 0; i < running.count && !task; i++)
        if (step_level(running.steps[i]) == JM_LEVEL_ON)
            task = step_find_task(running.steps[i], pid);
    return task;
}

static struct task *find_ancestor(struct step_list running, pid_t pid)
{
    for (int depth = 0; depth < ANCESTORS_MAX && pid > 1; depth++) {
        struct task *task = find_task(running, pid);
        struct process_status status;
        int process_fd;

        if (task)
            return task;
        process_fd = process_open(pid);
        if (process_fd < 0)
            break;
        pid = process_read_status(process_fd, &status) == 0 ? status.parent : 0;
        close(process_fd);
    }
    return NULL;
}

/* A launcher that makes itself a daemon leaves its ranks without an ancestor
 * among the tasks. They most likely belong to the newest step.
 */
static struct task *newest_task(struct step_list running)
{
    for (size_t i = running.count; i-- > 0;)
        if (step_level(running.steps[i]) == JM_LEVEL_ON)
            return step_first_task(running.steps[i]);
    return NULL;
}

static struct task *adopt(struct step_list running, uid_t uid, pid_t pid)
{
    int process_fd = process_open(pid);
    struct process_status status;
    struct task *ancestor = NULL;

    if (process_fd < 0)
        return NULL;
    /* The peer may be gone, and its pid another user's. */
    if (process_read_status(process_fd, &status) == 0 && status.uid == uid) {
        ancestor = find_ancestor(running, status.parent);
        if (!ancestor)
            ancestor = newest_task(running);
    }
    if (ancestor)
        return step_add_descendant(ancestor->step, ancestor, pid, process_fd);
    close(process_fd);
    return NULL;
}

void ranks_accept(int listen_fd, uid_t uid, struct step_list running)
{
    int fd = accept4(listen_fd, NULL, NULL, SOCK_CLOEXEC);
    struct ucred peer;
    socklen_t size = sizeof(peer);

    if (fd < 0)
        return;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0
        && peer.uid == uid) {
        struct task *task = find_task(running, peer.pid);

        if (!task)
            task = adopt(running, uid, peer.pid);
        if (task)
            step_admit_rank(task, fd);
    }
    close(fd);
}
