#include "spank/collector/tasks/ranks.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/sockets.h"

#define ANCESTORS_MAX 64
#define IO_MESSAGES_AT_ONCE_MAX 1024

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

int ranks_listen_for_io(int dir_fd, uid_t uid)
{
    int fd = sockets_listen(dir_fd, JM_IO_SOCKET_NAME, SOCK_DGRAM, uid);

    if (fd >= 0)
        setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
    return fd;
}

/* There is room for the sender's credentials alone, so the kernel closes any
 * descriptor that comes with the message.
 */
static ssize_t receive_io(int fd, struct jm_io_sums *sums, struct ucred *sender)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(*sender))];
    struct iovec data = {sums, sizeof(*sums)};
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof(control)};
    ssize_t size = recvmsg(fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    const struct cmsghdr *part = size < 0 ? NULL : CMSG_FIRSTHDR(&message);

    if (!part || part->cmsg_type != SCM_CREDENTIALS)
        return size < 0 ? -1 : 0;
    memcpy(sender, CMSG_DATA(part), sizeof(*sender));
    return size;
}

void ranks_receive_io(int fd, uid_t uid, struct step_list running)
{
    for (int i = 0; i < IO_MESSAGES_AT_ONCE_MAX; i++) {
        struct jm_io_sums sums;
        struct ucred sender = {0};
        ssize_t size = receive_io(fd, &sums, &sender);
        struct task *task;

        if (size < 0)
            return;
        if (size != sizeof(sums) || sender.uid != uid)
            continue;
        task = find_ancestor(running, sender.pid);
        if (!task)
            task = find_ancestor(running, (pid_t)sums.parent);
        if (task)
            task_add_io(task, &sums);
    }
}
