#include "spank/collector/publish/merge_call.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define OWN_PREFIX "joulemark: "

static int spawn(const char **arguments, int output_fd, pid_t *pid)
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
    result = posix_spawn(pid, JM_COMMAND_PATH, &actions, &attributes,
                         (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    errno = result;
    return result == 0 ? 0 : -1;
}

/* Returns the exit status, or -1, and in `output` what it printed. */
static int run(const char **arguments, char *output, size_t size)
{
    size_t length = 0;
    int status = -1;
    int ends[2];
    pid_t pid;
    char rest[256];
    ssize_t count;

    if (pipe2(ends, O_CLOEXEC) < 0 || spawn(arguments, ends[1], &pid) < 0) {
        snprintf(output, size, "cannot run %s: %s", JM_COMMAND_PATH,
                 strerror(errno));
        return -1;
    }
    close(ends[1]);
    while ((count = read(ends[0], output + length, size - 1 - length)) > 0)
        length += (size_t)count;
    while (read(ends[0], rest, sizeof(rest)) > 0)
        ;
    close(ends[0]);
    output[length] = '\0';
    waitpid(pid, &status, 0);
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    snprintf(output, size, "the merge was ended by signal %d",
             WTERMSIG(status));
    return -1;
}

/* Without the remedy after the semicolon: the caller has its own. */
static void keep_error(const char *output, struct jm_error *error)
{
    char *remedy;

    if (strncmp(output, OWN_PREFIX, strlen(OWN_PREFIX)) == 0)
        output += strlen(OWN_PREFIX);
    jm_fail(error, "%.*s", (int)strcspn(output, "\n"), output);
    remedy = strrchr(error->text, ';');
    if (remedy)
        *remedy = '\0';
}

void merge_call(const struct destination *destination,
                struct merge_result *result)
{
    enum {
        REPORT_ARGUMENT = 4,
        FIRST_PARTS_ARGUMENT
    };
    const char *arguments[FIRST_PARTS_ARGUMENT + DESTINATION_PLACES_MAX + 1] = {
        "joulemark", "merge", "--summary", "-o"};
    size_t count = FIRST_PARTS_ARGUMENT;
    int status = JM_EXIT_CANNOT_WRITE;

    *result = (struct merge_result){0};
    for (size_t i = 0; i < destination->count; i++)
        if (access(destination->places[i].parts, R_OK) == 0)
            arguments[count++] = destination->places[i].parts;
    for (size_t i = 0; i < destination->count && status == JM_EXIT_CANNOT_WRITE;
         i++) {
        arguments[REPORT_ARGUMENT] = destination->places[i].report;
        status = run(arguments, result->summary, sizeof(result->summary));
        if (status == 0)
            result->place = &destination->places[i];
        else if (i == 0)
            keep_error(result->summary, &result->error);
    }
}
