#include "common/text_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int text_file_read(int dir_fd, const char *path, char *text, size_t size)
{
    int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t length;
    int saved_errno;

    if (fd < 0)
        return -1;
    length = read(fd, text, size - 1);
    saved_errno = errno;
    close(fd);
    errno = saved_errno;
    if (length < 0)
        return -1;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    text[length] = '\0';
    return 0;
}

const char *text_file_field(const char *text, const char *name)
{
    size_t length = strlen(name);

    for (const char *line = text; *line; line += *line == '\n') {
        if (strncmp(line, name, length) == 0) {
            const char *colon = line + length + strspn(line + length, " \t");

            if (*colon == ':')
                return colon + 1 + strspn(colon + 1, " \t");
        }
        line = strchrnul(line, '\n');
    }
    return NULL;
}
