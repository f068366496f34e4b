#include "common/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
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

int files_create_mark(int dir_fd, const char *name)
{
    int fd =
        openat(dir_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    return fd < 0 ? -1 : close(fd);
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

#ifdef SYS_close_range /* Linux 5.9 */
    if (syscall(SYS_close_range, first_fd, ~0U, 0) == 0)
        return 0;
#endif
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
