#include "agg/site/slurm/tool.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "jm/slurm_setup.h"

static _Noreturn void become_tool(const char *const *arguments, FILE *input,
                                  int output_fd, int complaints_fd)
{
    int input_fd =
        input ? fileno(input) : open("/dev/null", O_RDONLY | O_CLOEXEC);

    if (dup2(complaints_fd, STDERR_FILENO) >= 0
        && dup2(output_fd, STDOUT_FILENO) >= 0
        && dup2(input_fd, STDIN_FILENO) >= 0 && seteuid(getuid()) == 0
        && setegid(getgid()) == 0 && setenv("TZ", "UTC0", 1) == 0
        && setenv("SLURM_TIME_FORMAT", "%s", 1) == 0)
        execvp(arguments[0], (char *const *)arguments);
    dprintf(STDERR_FILENO, "%s\n", strerror(errno));
    _exit(EXIT_FAILURE);
}

static int run_and_wait(const char *const *arguments, FILE *input,
                        int output_fd, struct jm_error *error)
{
    int complaints_fd = memfd_create("joulemark", MFD_CLOEXEC);
    pid_t child = output_fd < 0 || complaints_fd < 0 ? -1 : fork();
    char cause[256] = "";
    int status = -1;

    if (child == 0)
        become_tool(arguments, input, output_fd, complaints_fd);
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (child < 0 || pread(complaints_fd, cause, sizeof(cause) - 1, 0) < 0)
        snprintf(cause, sizeof(cause), "%s", strerror(errno));
    if (complaints_fd >= 0)
        close(complaints_fd);
    return status == 0 ? 0
                       : jm_fail(error, "%s failed: %.*s", arguments[0],
                                 (int)strcspn(cause, "\n"), cause);
}

FILE *tool_run(const char *const *arguments, FILE *input,
               struct jm_error *error)
{
    static struct slurm_setup setup;
    FILE *output = NULL;
    int output_fd;

    /* Without this file, Slurm's commands would search the network for one. */
    slurm_setup_find(&setup);
    if (!*setup.conf_path) {
        jm_fail(error, "this host has no slurm.conf, so %s cannot run",
                arguments[0]);
        return NULL;
    }
    if (input)
        rewind(input);
    output_fd = memfd_create("joulemark", MFD_CLOEXEC);
    if (run_and_wait(arguments, input, output_fd, error) == 0) {
        output = fdopen(output_fd, "r");
        if (!output)
            jm_fail(error, "not enough memory to read from %s", arguments[0]);
    }
    if (output)
        rewind(output);
    else if (output_fd >= 0)
        close(output_fd);
    return output;
}

const char *tool_time(double time_s, char text[TOOL_TIME_BYTES])
{
    time_t time = (time_t)time_s;
    struct tm date = {0};

    gmtime_r(&time, &date);
    strftime(text, TOOL_TIME_BYTES, "%Y-%m-%dT%H:%M:%S", &date);
    return text;
}
