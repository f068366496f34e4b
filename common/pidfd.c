#include "common/pidfd.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/text_file.h"

/* Headers before Linux 5.3 lack it. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

int pidfd_of(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

pid_t pidfd_pid(int pid_fd)
{
    char path[48], text[512];
    const char *value;
    long pid;

    snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", pid_fd);
    if (text_file_read(AT_FDCWD, path, text, sizeof(text)) < 0)
        return -1;
    value = text_file_field(text, "Pid");
    pid = value ? strtol(value, NULL, 10) : 0;
    return pid > 0 ? (pid_t)pid : -1;
}
