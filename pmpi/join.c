#include "pmpi/join.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/memfd.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "jm/handshake.h"
#include "pmpi/libc.h"

#define TIMEOUT_NS 2000000000U
#define IO_TIMEOUT_NS 20000000U
#define IO_PATH_BYTES 512
#define DESCRIPTORS_MAX (1 + JM_HANDSHAKE_COUNTERS_MAX)

/* Set anew before each try, since a signal would restart the full wait. */
static bool limit_wait(int fd, int option, uint64_t deadline_ns)
{
    int64_t left_us = (int64_t)(deadline_ns - jm_segment_monotonic_ns()) / 1000;
    struct timeval limit = {left_us / 1000000, left_us % 1000000};

    return left_us > 0
           && setsockopt(fd, SOL_SOCKET, option, &limit, sizeof(limit)) == 0;
}

static bool connect_to(int fd, const char *path, uint64_t deadline_ns)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    bool connected = false;
    int path_fd = -1;

    if (strlen(path) < sizeof(address.sun_path)) {
        memcpy(address.sun_path, path, strlen(path));
    } else {
        path_fd = open(path, O_PATH | O_CLOEXEC);
        if (path_fd < 0)
            return false;
        snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d",
                 path_fd);
    }
    while (limit_wait(fd, SO_SNDTIMEO, deadline_ns)) {
        connected =
            connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0;
        if (connected || errno != EINTR)
            break;
    }
    if (path_fd >= 0)
        close(path_fd);
    return connected;
}

/* Returns the message's first descriptor, or -1, and lists the others. */
static int take_descriptors(struct msghdr *message,
                            struct join_counters *counters)
{
    int first = -1;

    for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part;
         part = CMSG_NXTHDR(message, part)) {
        size_t count = (part->cmsg_len - CMSG_LEN(0)) / sizeof(int);

        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
            continue;
        for (size_t i = 0; i < count; i++) {
            int fd;

            memcpy(&fd, CMSG_DATA(part) + i * sizeof(fd), sizeof(fd));
            if (first < 0)
                first = fd;
            else if (counters->count < JM_HANDSHAKE_COUNTERS_MAX)
                counters->fds[counters->count++] = fd;
            else
                close(fd);
        }
    }
    return first;
}

static int receive_handshake(int fd, struct jm_handshake *handshake,
                             struct join_counters *counters,
                             uint64_t deadline_ns)
{
    _Alignas(
        struct cmsghdr) char control[CMSG_SPACE(DESCRIPTORS_MAX * sizeof(int))];
    struct iovec data = {handshake, sizeof(*handshake)};
    struct msghdr message = {
        .msg_iov = &data,
        .msg_iovlen = 1,
        .msg_control = control,
        .msg_controllen = sizeof(control),
    };

    while (limit_wait(fd, SO_RCVTIMEO, deadline_ns)) {
        if (recvmsg(fd, &message, MSG_CMSG_CLOEXEC) >= 0)
            return take_descriptors(&message, counters);
        if (errno != EINTR)
            break;
    }
    return -1;
}

static struct jm_segment *map_segment(int fd)
{
    struct jm_segment *segment;

    if (lseek(fd, 0, SEEK_END) < (off_t)sizeof(*segment))
        return NULL;
    segment =
        mmap(NULL, sizeof(*segment), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return segment == MAP_FAILED ? NULL : segment;
}

static struct jm_segment *ask_collector(struct join_counters *counters)
{
    uint64_t deadline_ns = jm_segment_monotonic_ns() + TIMEOUT_NS;
    const char *path = secure_getenv(JM_SOCKET_VARIABLE);
    struct jm_handshake handshake = {0};
    struct jm_segment *segment = NULL;
    int segment_fd = -1;
    int fd;

    counters->count = 0;
    if (!path || !*path)
        return NULL;
    fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return NULL;
    if (connect_to(fd, path, deadline_ns))
        segment_fd = receive_handshake(fd, &handshake, counters, deadline_ns);
    close(fd);
    if (segment_fd < 0)
        return NULL;
    if (handshake.segment_version == JM_SEGMENT_VERSION)
        segment = map_segment(segment_fd);
    close(segment_fd);
    while (!segment && counters->count > 0)
        close(counters->fds[--counters->count]);
    return segment;
}

/* The mapping stays for the life of the process, and takes no memory. */
static void mark_failure(void)
{
    int fd =
        (int)syscall(SYS_memfd_create, JM_HANDSHAKE_FAILED_NAME, MFD_CLOEXEC);

    if (fd < 0)
        return;
    (void)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
    close(fd);
}

struct jm_segment *join_collector(struct join_counters *counters)
{
    struct jm_segment *segment = ask_collector(counters);

    if (!segment)
        mark_failure();
    return segment;
}

void join_send_io(const struct jm_io_sums *sums)
{
    const char *beside = secure_getenv(JM_SOCKET_VARIABLE);
    size_t length = beside ? (size_t)(libc_file_name(beside) - beside) : 0;
    char path[IO_PATH_BYTES];
    int fd;

    if (length == 0 || length + sizeof(JM_IO_SOCKET_NAME) > sizeof(path))
        return;
    memcpy(path, beside, length);
    memcpy(path + length, JM_IO_SOCKET_NAME, sizeof(JM_IO_SOCKET_NAME));
    fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return;
    if (connect_to(fd, path, jm_segment_monotonic_ns() + IO_TIMEOUT_NS))
        send(fd, sums, sizeof(*sums), MSG_NOSIGNAL);
    close(fd);
}
