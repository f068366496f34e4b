#include "spank/collector/output/callback.h"

#include <netdb.h>
#include <string.h>
#include <unistd.h>

#include "common/files.h"
#include "spank/collector/output/part_files.h"

static int connect_to(const struct callback *callback)
{
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                                   .ai_socktype = SOCK_STREAM};
    struct addrinfo *address;
    char port[16];
    int fd;

    snprintf(port, sizeof(port), "%u", callback->port);
    if (getaddrinfo(callback->address, port, &hints, &address) != 0) {
        errno = EINVAL;
        return -1;
    }
    fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && connect(fd, address->ai_addr, address->ai_addrlen) < 0) {
        close(fd);
        fd = -1;
    }
    freeaddrinfo(address);
    return fd;
}

static int write_parts(int fd, struct byte_span parts)
{
    struct records file = {0}, framed = {0};
    struct part_info info;
    int result;

    while ((result = part_files_next(&parts, &info, &file)) > 0) {
        info.size = (uint32_t)file.size;
        records_clear(&framed);
        message_write_part(&info, file.data, &framed);
        if (framed.failed || files_write_all(fd, framed.data, framed.size) < 0)
            break;
    }
    records_release(&file);
    records_release(&framed);
    return result == 0 ? 0 : -1;
}

int callback_answer(const struct callback *callback, enum callback_kind kind,
                    struct byte_span content, struct jm_error *error)
{
    int fd = connect_to(callback);
    int result = -1;

    if (fd >= 0 && dprintf(fd, "%s%c", callback->token, kind) > 0)
        result = kind == CALLBACK_TEXT
                     ? files_write_all(fd, content.data, content.size)
                     : write_parts(fd, content);
    if (result < 0)
        jm_fail(error, "cannot answer the user at port %u of %s: %s",
                callback->port, callback->address, strerror(errno));
    if (fd >= 0)
        close(fd);
    return result;
}
