#include "common/child.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "jm/error.h"

/* After it has closed its output, or has been killed. */
#define EXIT_WAIT_MS 3000
#define EXIT_POLL_US 200

size_t child_plain_environment(char *variables[CHILD_VARIABLES_MAX])
{
    static const char *const names[] = {
        "PATH=", "LD_LIBRARY_PATH=", "SLURM_CONF=", "SLURM_CONF_SERVER="};
    size_t count = 0;

    memset(variables, 0, CHILD_VARIABLES_MAX * sizeof(*variables));
    for (char **entry = environ; entry && *entry; entry++)
        for (size_t i = 0; i < JM_COUNT(names); i++)
            if (count < CHILD_VARIABLES_MAX - 2
                && strncmp(*entry, names[i], strlen(names[i])) == 0)
                variables[count++] = *entry;
    return count;
}

long child_clock_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int child_wait_ready(int fd, short events, long deadline_ms)
{
    struct pollfd wanted = {.fd = fd, .events = events};
    long left_ms;

    while ((left_ms = deadline_ms - child_clock_ms()) > 0)
        if (poll(&wanted, 1, (int)MIN(left_ms, INT_MAX)) > 0)
            return 0;
    errno = ETIMEDOUT;
    return -1;
}

/* Returns an errno value. */
static int spawn(const char *const *arguments, char *const *variables,
                 int output_fd, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t blocked;
    int result;

    /* Past a file size limit, a write should fail and say so. */
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);
    result = posix_spawn(pid, arguments[0], &actions, &attributes,
                         (char *const *)arguments, variables);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return result;
}

/* Returns whether the end came in time. */
static bool read_all(int fd, long deadline_ms, char *output, size_t size)
{
    size_t length = 0;
    char chunk[4096];
    ssize_t count = -1;

    while (child_wait_ready(fd, POLLIN, deadline_ms) == 0
           && (count = read(fd, chunk, sizeof(chunk))) > 0) {
        size_t kept = MIN((size_t)count, size - 1 - length);

        memcpy(output + length, chunk, kept);
        length += kept;
    }
    output[length] = '\0';
    return count == 0;
}

/* A process that waits for a file system may not even be able to die. */
static bool reap(pid_t pid, int *status)
{
    long deadline_ms = child_clock_ms() + EXIT_WAIT_MS;
    pid_t reaped;

    while ((reaped = waitpid(pid, status, WNOHANG)) == 0
           && child_clock_ms() < deadline_ms)
        usleep(EXIT_POLL_US);
    return reaped == pid;
}

int child_capture(const char *const *arguments, char *const *variables,
                  long timeout_ms, char *output, size_t size)
{
    long deadline_ms = timeout_ms == CHILD_NO_TIMEOUT
                           ? LONG_MAX
                           : child_clock_ms() + timeout_ms;
    int ends[2];
    int status = 0;
    int failure;
    pid_t pid = -1;

    if (pipe2(ends, O_CLOEXEC) < 0) {
        failure = errno;
    } else {
        failure = spawn(arguments, variables, ends[1], &pid);
        close(ends[1]);
        if (!failure && !read_all(ends[0], deadline_ms, output, size))
            kill(pid, SIGKILL);
        close(ends[0]);
    }
    if (failure) {
        snprintf(output, size, "cannot run %s: %s", arguments[0],
                 strerror(failure));
        return -1;
    }
    if (!reap(pid, &status)) {
        snprintf(output, size, "%s does not end", arguments[0]);
        return -1;
    }
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    snprintf(output, size, "%s was ended by signal %d", arguments[0],
             WTERMSIG(status));
    return -1;
}
