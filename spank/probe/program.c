#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spank/probe/probe.h"

#define EXIT_NOT_FOUND 127

int program_run(const char *const *arguments, unsigned limit_s, char *output,
                size_t size)
{
    int output_fd = memfd_create("output", MFD_CLOEXEC);
    pid_t pid = output_fd < 0 ? -1 : fork();
    int status = -1;
    ssize_t length;

    if (pid == 0) {
        dup2(output_fd, STDOUT_FILENO);
        dup2(output_fd, STDERR_FILENO);
        alarm(limit_s);
        execvp(arguments[0], (char *const *)arguments);
        _exit(EXIT_NOT_FOUND);
    }
    if (pid > 0
        && (waitpid(pid, &status, 0) < 0
            || (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NOT_FOUND)))
        status = -1;
    length = pid > 0 ? pread(output_fd, output, size - 1, 0) : 0;
    output[length > 0 ? length : 0] = '\0';
    if (output_fd >= 0)
        close(output_fd);
    return status;
}
