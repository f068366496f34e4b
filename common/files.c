#include "common/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

int files_write_at(int fd, const void *data, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(fd, (const char *)data + done, size - done,
                                 offset + (off_t)done);

        if (written < 0)
            return -1;
        done += (size_t)written;
    }
    return 0;
}

int files_read_at(int fd, void *data, size_t size, off_t offset)
{
    ssize_t length = pread(fd, data, size, offset);

    if (length >= 0 && (size_t)length < size)
        errno = ENODATA;
    return length >= 0 && (size_t)length == size ? 0 : -1;
}

int files_write_all(int fd, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)data + done, size - done);

        if (written < 0)
            return -1;
        done += (size_t)written;
    }
    return 0;
}

int files_read_all(int fd, struct records *content)
{
    char chunk[1 << 16];
    ssize_t count;

    while ((count = read(fd, chunk, sizeof(chunk))) > 0 && !content->failed)
        records_add_bytes(content, chunk, (size_t)count);
    if (content->failed)
        errno = ENOMEM;
    return count < 0 || content->failed ? -1 : 0;
}

/* NFS reports a full disk only when the file is closed. */
static int close_checked(int fd, int result)
{
    int saved_errno = errno;

    if (close(fd) < 0 && result == 0)
        return -1;
    errno = saved_errno;
    return result;
}

int files_load(int dir_fd, const char *name, struct records *content)
{
    int fd = openat(dir_fd, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

    return fd < 0 ? -1 : close_checked(fd, files_read_all(fd, content));
}

int files_save(int dir_fd, const char *name, const void *data, size_t size,
               bool durably)
{
    char temporary[NAME_MAX + 1];
    int saved_errno;
    int result;
    int fd;

    snprintf(temporary, sizeof(temporary), ".%s.tmp", name);
    unlinkat(dir_fd, temporary, 0);
    fd = openat(dir_fd, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                0600);
    if (fd < 0)
        return -1;
    result = files_write_all(fd, data, size);
    if (result == 0 && durably && fsync(fd) < 0 && errno != EINVAL)
        result = -1;
    if (close_checked(fd, result) == 0
        && renameat(dir_fd, temporary, dir_fd, name) == 0)
        return 0;
    saved_errno = errno;
    unlinkat(dir_fd, temporary, 0);
    errno = saved_errno;
    return -1;
}

int files_remove_directory(int parent_fd, const char *path)
{
    int fd = openat(parent_fd, path,
                    O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);
    const struct dirent *entry;

    if (!directory) {
        if (fd >= 0)
            close(fd);
        return -1;
    }
    while ((entry = readdir(directory)))
        unlinkat(fd, entry->d_name, 0);
    closedir(directory);
    return unlinkat(parent_fd, path, AT_REMOVEDIR);
}

int files_close_from(int first_fd)
{
    const struct dirent *entry;
    DIR *directory;

    /* Makes room, should all descriptors be taken. */
    close(first_fd);
    directory = opendir("/proc/self/fd");
    if (!directory)
        return -1;
    while ((entry = readdir(directory))) {
        int fd = (int)strtol(entry->d_name, NULL, 10);

        if (fd > first_fd && fd != dirfd(directory))
            close(fd);
    }
    return closedir(directory);
}
