#include "common/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

union rights {
    struct cmsghdr header;
    char space[CMSG_SPACE(SOCKETS_FDS_MAX * sizeof(int))];
};

/* Going through the descriptor lifts the limit on the path's length. */
static struct sockaddr_un address_of(int dir_fd, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s",
             dir_fd, name);
    return address;
}

static int open_socket(int type)
{
    return socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static int give_up(int fd)
{
    int saved_errno = errno;

    close(fd);
    errno = saved_errno;
    return -1;
}

int sockets_listen(int dir_fd, const char *name, int type, uid_t owner)
{
    struct sockaddr_un address = address_of(dir_fd, name);
    int fd = open_socket(type);

    if (fd < 0)
        return -1;
    unlinkat(dir_fd, name, 0);
    if (bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0
        || fchownat(dir_fd, name, owner, (gid_t)-1, AT_SYMLINK_NOFOLLOW) < 0
        || (type != SOCK_DGRAM && listen(fd, SOMAXCONN) < 0))
        return give_up(fd);
    return fd;
}

int sockets_connect(int dir_fd, const char *name)
{
    struct sockaddr_un address = address_of(dir_fd, name);
    int fd = open_socket(SOCK_SEQPACKET);

    if (fd >= 0
        && connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
        return give_up(fd);
    return fd;
}

int sockets_send(int socket_fd, const void *data, size_t size, const int *fds,
                 size_t fd_count)
{
    union rights rights = {0};
    struct iovec content = {.iov_base = (void *)data, .iov_len = size};
    struct msghdr message = {.msg_iov = &content, .msg_iovlen = 1};

    if (fd_count > 0) {
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        rights.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
        memcpy(rights.space + CMSG_LEN(0), fds, fd_count * sizeof(int));
        message.msg_control = &rights;
        message.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
    }
    return sendmsg(socket_fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -1
                                                                         : 0;
}

ssize_t sockets_receive(int socket_fd, void *data, size_t size, int *fd)
{
    union rights rights = {0};
    struct iovec content = {.iov_base = data, .iov_len = size};
    struct msghdr message = {.msg_iov = &content,
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = CMSG_LEN(sizeof(int))};
    ssize_t length =
        recvmsg(socket_fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

    *fd = -1;
    if (length >= 0 && rights.header.cmsg_type == SCM_RIGHTS)
        memcpy(fd, rights.space + CMSG_LEN(0), sizeof(*fd));
    return length;
}
