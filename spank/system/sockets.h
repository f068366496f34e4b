/* SOCK_SEQPACKET sockets in a directory, and messages that carry descriptors.
 */
#ifndef SPANK_SYSTEM_SOCKETS_H
#define SPANK_SYSTEM_SOCKETS_H

#include <stddef.h>
#include <sys/types.h>

#define SOCKETS_FDS_MAX 16

/* Replaces `name` with a socket that only `owner` may connect to. */
int sockets_listen(int dir_fd, const char *name, uid_t owner);
int sockets_connect(int dir_fd, const char *name);

/* Never blocks. */
int sockets_send(int socket_fd, const void *data, size_t size, const int *fds,
                 size_t fd_count);

/* The descriptor that comes with the next message, or -1. */
int sockets_receive_fd(int socket_fd, int timeout_ms);

#endif
