/* The collector's side of jm/handshake.h. */
#include <sys/socket.h>
#include <unistd.h>

#include "spank/collector/collector.h"

#define ANCESTORS_MAX 64

static struct task *find_task(const struct collector *collector, pid_t pid)
{
    struct task *task = NULL;

    for (const struct client *client = LIST_FIRST(&collector->clients);
         client && !task; client = LIST_NEXT(client, link))
        if (client->step && client->step->level == JM_LEVEL_ON)
            task = step_find_task(client->step, pid);
    return task;
}

static struct task *find_ancestor(const struct collector *collector, pid_t pid)
{
    for (int depth = 0; depth < ANCESTORS_MAX && pid > 1; depth++) {
        struct task *task = find_task(collector, pid);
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

/* For a rank whose launcher made itself a daemon, and so left the family. */
static struct task *newest_task(const struct collector *collector)
{
    for (const struct client *client = LIST_FIRST(&collector->clients); client;
         client = LIST_NEXT(client, link))
        if (client->step && client->step->level == JM_LEVEL_ON)
            return TAILQ_FIRST(&client->step->tasks);
    return NULL;
}

static struct task *adopt(const struct collector *collector, pid_t pid)
{
    int process_fd = process_open(pid);
    struct process_status status;
    struct task *ancestor = NULL;

    if (process_fd < 0)
        return NULL;
    /* The peer may be gone, and its pid another user's. */
    if (process_read_status(process_fd, &status) == 0
        && status.uid == collector->job.facts.uid) {
        ancestor = find_ancestor(collector, status.parent);
        if (!ancestor)
            ancestor = newest_task(collector);
    }
    if (ancestor)
        return step_add_descendant(ancestor->step, ancestor, pid, process_fd);
    close(process_fd);
    return NULL;
}

void ranks_accept(void *context)
{
    struct collector *collector = context;
    int fd = accept4(collector->rank_socket.fd, NULL, NULL, SOCK_CLOEXEC);
    struct ucred peer;
    socklen_t size = sizeof(peer);

    if (fd < 0)
        return;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0
        && peer.uid == collector->job.facts.uid) {
        struct task *task = find_task(collector, peer.pid);

        if (!task)
            task = adopt(collector, peer.pid);
        if (task && task_handshake(task, fd) == 0)
            task_sample(task, &collector->machine, task->step->used_cpus);
    }
    close(fd);
}
