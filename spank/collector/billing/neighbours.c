#include "spank/collector/billing/neighbours.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>

#include "common/array.h"
#include "common/files.h"

#define PRESENCE_FILE "presence"
/* UDIAG_SHOW_UID and UNIX_DIAG_UID, which headers before Linux 5.3 lack. */
#define SHOW_OWNER 0x40
#define ATTRIBUTE_OWNER 7
#define DUMP_BYTES 32768

struct presence {
    uint32_t allocated_cpus;
    uint32_t visited; /* set by a newcomer, who may be gone by the next look */
    uint32_t suspended_job_id; /* its own while it is suspended; else 0 */
};

static void put(int fd, size_t offset, uint32_t value)
{
    files_write_at(fd, &value, sizeof(value), (off_t)offset);
}

static struct presence get(int fd)
{
    struct presence presence;

    if (files_read_at(fd, &presence, sizeof(presence), 0) < 0)
        return (struct presence){0};
    return presence;
}

/* Fails unless a collector holds it. */
static int open_presence(int base_fd, const char *directory)
{
    struct flock lock = {.l_type = F_WRLCK};
    char path[NAME_MAX + sizeof("/" PRESENCE_FILE)];
    int fd;

    snprintf(path, sizeof(path), "%s/" PRESENCE_FILE, directory);
    fd = openat(base_fd, path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0
        && (fcntl(fd, F_OFD_GETLK, &lock) < 0 || lock.l_type == F_UNLCK)) {
        close(fd);
        return -1;
    }
    return fd;
}

static bool is_other_job(const struct spool *spool, const char *directory)
{
    return spool_is_job(directory) && !spool_is_set_aside(directory)
           && strcmp(directory, spool->name) != 0;
}

/* A newcomer passes NULL for the ids, and leaves word of its visit. */
static struct neighbours_seen visit_collectors(const struct spool *spool,
                                               struct array *suspended_ids)
{
    struct neighbours_seen seen = {0};
    struct dirent **entries = NULL;
    int count = scandirat(spool->base_fd, ".", &entries, NULL, NULL);

    for (int i = 0; i < count; i++) {
        int fd = is_other_job(spool, entries[i]->d_name)
                     ? open_presence(spool->base_fd, entries[i]->d_name)
                     : -1;
        struct presence other;

        free(entries[i]);
        if (fd < 0)
            continue;
        other = get(fd);
        if (other.suspended_job_id && suspended_ids) {
            array_append(suspended_ids, &other.suspended_job_id,
                         sizeof(uint32_t), 1);
        } else {
            seen.any = true;
            seen.allocated_cpus += other.allocated_cpus;
        }
        if (!suspended_ids)
            put(fd, offsetof(struct presence, visited), true);
        close(fd);
    }
    free(entries);
    return seen;
}

static bool names_other_job(const struct jm_job *job,
                            const struct array *suspended_ids, const char *path)
{
    const char *name = strrchr(path, '/');
    size_t length = strlen(job->node);
    unsigned long id;
    char *end;

    if (!name || strncmp(++name, job->node, length) != 0 || name[length] != '_'
        || !isdigit((unsigned char)name[length + 1]))
        return false;
    id = strtoul(name + length + 1, &end, 10);
    for (size_t i = 0; i < suspended_ids->count; i++)
        if (id == ((const uint32_t *)suspended_ids->items)[i])
            return false;
    return id != job->id && *end == '.';
}

/* 1 if it is the socket of another job's step, -1 if the kernel hides whose. */
static int judge_socket(const struct jm_job *job,
                        const struct array *suspended_ids,
                        struct nlmsghdr *message)
{
    const size_t head = NLMSG_ALIGN(sizeof(struct unix_diag_msg));
    struct rtattr *attribute = (void *)((char *)NLMSG_DATA(message) + head);
    int left = (int)NLMSG_PAYLOAD(message, head);
    char path[sizeof(struct sockaddr_un)] = "";
    const uint32_t *owner = NULL;

    for (; RTA_OK(attribute, left); attribute = RTA_NEXT(attribute, left)) {
        if (attribute->rta_type == UNIX_DIAG_NAME)
            snprintf(path, sizeof(path), "%.*s", (int)RTA_PAYLOAD(attribute),
                     (const char *)RTA_DATA(attribute));
        else if (attribute->rta_type == ATTRIBUTE_OWNER)
            owner = RTA_DATA(attribute);
    }
    if (!owner)
        return -1;
    return *owner == 0 && names_other_job(job, suspended_ids, path);
}

static int ask_for_listeners(int fd)
{
    struct {
        struct nlmsghdr header;
        struct unix_diag_req body;
    } request = {
        .header = {.nlmsg_len = sizeof(request),
                   .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                   .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
        .body = {.sdiag_family = AF_UNIX,
                 .udiag_states = 1 << TCP_LISTEN,
                 .udiag_show = UDIAG_SHOW_NAME | SHOW_OWNER},
    };

    return send(fd, &request, sizeof(request), 0) < 0 ? -1 : 0;
}

/* 1 if another job has a step here, 0 if not, -1 if the kernel cannot tell. */
static int find_steps(const struct neighbours *neighbours,
                      const struct array *suspended_ids)
{
    _Alignas(struct nlmsghdr) char buffer[DUMP_BYTES];
    int found = 0;

    if (ask_for_listeners(neighbours->kernel_fd) < 0)
        return -1;
    for (;;) {
        struct nlmsghdr *message = (struct nlmsghdr *)buffer;
        ssize_t left = recv(neighbours->kernel_fd, buffer, sizeof(buffer), 0);

        if (left <= 0)
            return -1;
        for (; NLMSG_OK(message, left); message = NLMSG_NEXT(message, left)) {
            if (message->nlmsg_type == NLMSG_DONE)
                return found;
            if (message->nlmsg_type != SOCK_DIAG_BY_FAMILY)
                return -1;
            if (found == 0)
                found = judge_socket(neighbours->job, suspended_ids, message);
        }
    }
}

void neighbours_open(struct neighbours *neighbours, const struct spool *spool,
                     const struct jm_job *job, struct notes *notes)
{
    struct flock lock = {.l_type = F_WRLCK};

    *neighbours = (struct neighbours){
        .spool = spool,
        .job = job,
        .notes = notes,
        .presence_fd = openat(spool->fd, PRESENCE_FILE,
                              O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
        .kernel_fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK,
                            NETLINK_SOCK_DIAG),
    };
    put(neighbours->presence_fd, offsetof(struct presence, suspended_job_id),
        0);
    fcntl(neighbours->presence_fd, F_OFD_SETLK, &lock);
    visit_collectors(spool, NULL);
}

void neighbours_close(struct neighbours *neighbours)
{
    struct flock lock = {.l_type = F_UNLCK};

    /* A publisher that was forked earlier may share the lock. */
    if (neighbours->presence_fd >= 0) {
        fcntl(neighbours->presence_fd, F_OFD_SETLK, &lock);
        close(neighbours->presence_fd);
    }
    if (neighbours->kernel_fd >= 0)
        close(neighbours->kernel_fd);
    neighbours->presence_fd = neighbours->kernel_fd = -1;
}

void neighbours_tell(const struct neighbours *neighbours,
                     uint32_t allocated_cpus)
{
    put(neighbours->presence_fd, offsetof(struct presence, allocated_cpus),
        allocated_cpus);
}

void neighbours_tell_suspended(struct neighbours *neighbours, bool is_suspended)
{
    if (neighbours->presence_fd >= 0
        && is_suspended != neighbours->is_suspended)
        put(neighbours->presence_fd,
            offsetof(struct presence, suspended_job_id),
            is_suspended ? neighbours->job->id : 0);
    neighbours->is_suspended = is_suspended;
}

struct neighbours_seen neighbours_look(const struct neighbours *neighbours)
{
    struct array suspended_ids = {0};
    struct neighbours_seen seen =
        visit_collectors(neighbours->spool, &suspended_ids);
    struct presence own = get(neighbours->presence_fd);
    int steps;

    if (own.visited)
        put(neighbours->presence_fd, offsetof(struct presence, visited), false);
    steps = seen.any ? 1 : find_steps(neighbours, &suspended_ids);
    array_release(&suspended_ids);
    if (steps < 0)
        notes_add(neighbours->notes, JM_TOPIC_ENERGY,
                  "use Linux 5.3 or later with unix_diag, or set default = "
                  "energy in joulemark.conf",
                  "jobs that are not measured go unnoticed, so this job may be "
                  "charged for them: the kernel does not list their sockets");
    seen.any = steps > 0;
    seen.visited = own.visited;
    return seen;
}
