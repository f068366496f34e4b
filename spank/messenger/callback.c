#include "spank/messenger/callback.h"

#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/child.h"
#include "spank/messenger/slurm_api.h"

/* Anyone can connect, and must not keep the real answer waiting for long. */
#define TOKEN_WAIT_MS 1000

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_storage storage;
};

static in_port_t *port_of(union address *address)
{
    return address->any.sa_family == AF_INET6 ? &address->v6.sin6_port
                                              : &address->v4.sin_port;
}

/* Connecting a datagram socket sends nothing, and makes the kernel choose the
 * source address.
 */
static int find_own_address(const char *node, union address *own)
{
    union address remote = {0};
    socklen_t size = sizeof(*own);
    int result = -1;
    int fd;

    errno = EHOSTUNREACH;
    if (slurm_api_node_address(node, &remote.storage) < 0)
        return -1;
    fd = socket(remote.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    if (connect(fd, &remote.any, sizeof(remote)) == 0)
        result = getsockname(fd, &own->any, &size);
    close(fd);
    return result;
}

/* Leaves the port that it took in `address`. */
static int bind_free_port(int fd, union address *address)
{
    socklen_t size = sizeof(*address);
    unsigned first, last;

    slurm_api_port_range(&first, &last);
    for (unsigned port = first; port <= last; port++) {
        *port_of(address) = htons((in_port_t)port);
        if (bind(fd, &address->any, sizeof(*address)) == 0)
            return getsockname(fd, &address->any, &size);
    }
    return -1;
}

static int describe(union address *address, struct callback *callback)
{
    unsigned long long secret[2];

    if (getrandom(secret, sizeof(secret), 0) != sizeof(secret)
        || getnameinfo(&address->any, sizeof(*address), callback->address,
                       sizeof(callback->address), NULL, 0, NI_NUMERICHOST)
               != 0)
        return -1;
    callback->port = ntohs(*port_of(address));
    snprintf(callback->token, sizeof(callback->token), "%016llx%016llx",
             secret[0], secret[1]);
    return 0;
}

int callback_listen(const char *node, struct callback *callback,
                    struct jm_error *error)
{
    union address own = {0};
    int fd = -1;

    if (find_own_address(node, &own) == 0)
        fd = socket(own.any.sa_family,
                    SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && bind_free_port(fd, &own) == 0 && listen(fd, SOMAXCONN) == 0
        && describe(&own, callback) == 0)
        return fd;
    jm_fail(error, "cannot listen for the answer from %s: %s", node,
            strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

/* Reads `size` bytes, or with SIZE_MAX all up to the end of the stream. Fails
 * if nothing comes for `patience_ms`.
 */
static int read_stream(int fd, size_t size, long patience_ms,
                       struct records *content)
{
    char chunk[1 << 16];

    records_clear(content);
    while (content->size < size && !content->failed
           && child_wait_ready(fd, POLLIN, child_clock_ms() + patience_ms)
                  == 0) {
        ssize_t count =
            read(fd, chunk, MIN(sizeof(chunk), size - content->size));

        if (count <= 0)
            return count == 0 && size == SIZE_MAX ? 0 : -1;
        records_add_bytes(content, chunk, (size_t)count);
    }
    return content->size == size ? 0 : -1;
}

static int read_answer(int fd, const char *token, long timeout_ms,
                       struct records *content)
{
    size_t length = strlen(token);
    int kind;

    if (read_stream(fd, length + 1, TOKEN_WAIT_MS, content) < 0
        || memcmp(content->data, token, length) != 0)
        return -1;
    kind = content->data[length];
    return read_stream(fd, SIZE_MAX, timeout_ms, content) < 0 ? -1 : kind;
}

int callback_receive(int listen_fd, const struct callback *callback,
                     long timeout_ms, struct records *content)
{
    long deadline_ms = child_clock_ms() + timeout_ms;
    int kind = -1;

    while (kind < 0 && child_wait_ready(listen_fd, POLLIN, deadline_ms) == 0) {
        int fd = accept4(listen_fd, NULL, NULL, SOCK_CLOEXEC);

        if (fd < 0)
            continue;
        kind = read_answer(fd, callback->token, timeout_ms, content);
        close(fd);
    }
    return kind;
}
