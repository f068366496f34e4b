/* Unix sockets in a directory, and messages that carry descriptors.
 */
#ifndef COMMON_SOCKETS_H
#define COMMON_SOCKETS_H

#include <stddef.h>
#include <sys/types.h>

#define SOCKETS_FDS_MAX 16

/* Replaces `name` with a socket of that type, which does not block and which
 * only `owner` and root may connect to. The caller's umask must be 077.
 */
int sockets_listen(int dir_fd, const char *name, int type, uid_t owner);

/* To a SOCK_SEQPACKET socket. */
int sockets_connect(int dir_fd, const char *name);

/* Never blocks. */
int sockets_send(int socket_fd, const void *data, size_t size, const int *fds,
                 size_t fd_count);

/* Never blocks. Returns the size of the next message, and sets `fd` to the
 * descriptor that came with it, or to -1.
 */
ssize_t sockets_receive(int socket_fd, void *data, size_t size, int *fd);

#endif
