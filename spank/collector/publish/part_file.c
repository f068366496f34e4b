#include "spank/collector/publish/part_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/files.h"

#define SMALL_LOG_BYTES (1 << 20)
#define PROOF_BYTES 256

static const char *file_name(char name[NAME_MAX + 1], const char *node,
                             const char *suffix)
{
    snprintf(name, NAME_MAX + 1, "%s%s", node, suffix);
    return name;
}

static int copy_from(int fd, const struct part_source *source, off_t offset)
{
    char buffer[1 << 16];

    while (offset < source->log_bytes) {
        size_t size =
            (size_t)MIN((off_t)sizeof(buffer), source->log_bytes - offset);

        if (files_read_at(source->log_fd, buffer, size, offset) < 0
            || files_write_at(fd, buffer, size, offset) < 0)
            return -1;
        offset += (off_t)size;
    }
    if (files_write_at(fd, source->rest.data, source->rest.size, offset) < 0)
        return -1;
    return ftruncate(fd, offset + (off_t)source->rest.size);
}

/* NFS reports a full disk only here. */
static int close_checked(int fd, int result)
{
    int saved_errno = errno;

    if (close(fd) < 0)
        return -1;
    errno = saved_errno;
    return result;
}

static int replace(int dir_fd, const char *node,
                   const struct part_source *source)
{
    char draft[NAME_MAX + 1];
    char name[NAME_MAX + 1];
    int fd = openat(dir_fd, file_name(draft, node, ".draft"),
                    O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0600);
    int saved_errno;

    if (fd < 0)
        return -1;
    if (close_checked(fd, copy_from(fd, source, 0)) == 0
        && renameat(dir_fd, draft, dir_fd,
                    file_name(name, node, JM_PART_SUFFIX))
               == 0)
        return 0;
    saved_errno = errno;
    unlinkat(dir_fd, draft, 0);
    errno = saved_errno;
    return -1;
}

/* Whether the part still holds the log's first `length` bytes. */
static bool holds_log(int fd, const struct part_source *source, off_t length)
{
    char published[PROOF_BYTES];
    char logged[PROOF_BYTES];
    off_t offset = length - PROOF_BYTES;

    return length >= SMALL_LOG_BYTES && length <= source->log_bytes
           && files_read_at(fd, published, PROOF_BYTES, offset) == 0
           && files_read_at(source->log_fd, logged, PROOF_BYTES, offset) == 0
           && memcmp(published, logged, PROOF_BYTES) == 0;
}

static int extend(int dir_fd, const char *node,
                  const struct part_source *source, off_t published_bytes)
{
    char name[NAME_MAX + 1];
    int fd = openat(dir_fd, file_name(name, node, JM_PART_SUFFIX),
                    O_RDWR | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return -1;
    return close_checked(fd, holds_log(fd, source, published_bytes)
                                 ? copy_from(fd, source, published_bytes)
                                 : -1);
}

int part_file_write(int dir_fd, const char *node,
                    const struct part_source *source)
{
    char name[NAME_MAX + 1];
    off_t published_bytes = 0;
    int length_fd;
    int result = 0;

    if (source->log_bytes < SMALL_LOG_BYTES)
        return replace(dir_fd, node, source);
    length_fd = openat(dir_fd, file_name(name, node, ".length"),
                       O_RDWR | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0600);
    if (length_fd < 0)
        return -1;
    if (files_read_at(length_fd, &published_bytes, sizeof(off_t), 0) < 0
        || extend(dir_fd, node, source, published_bytes) < 0)
        result = replace(dir_fd, node, source);
    if (result == 0)
        files_write_at(length_fd, &source->log_bytes, sizeof(off_t), 0);
    return close_checked(length_fd, result);
}
