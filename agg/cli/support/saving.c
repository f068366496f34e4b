#include "agg/cli/support/saving.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/temp_file.h"

struct conversion {
    const struct jm_saving *saving;
    struct jm_error *cause; /* shared with the child; empty until it fails */
};

static bool leaves_root(const struct jm_saving *saving)
{
    for (size_t i = 0; i < saving->found_count; i++)
        if (*saving->found[i].path)
            return getuid() == 0;
    return false;
}

static _Noreturn void run_child(const struct conversion *conversion, int fd)
{
    const struct jm_saving *saving = conversion->saving;
    struct jm_error error = {""};

    if (dup2(fd, STDOUT_FILENO) >= 0
        && saving->convert(saving->context, JM_STANDARD_OUTPUT, &error) == 0
        && fflush(stdout) == 0 && !ferror(stdout))
        _exit(EXIT_SUCCESS);
    jm_fail(conversion->cause, "%s",
            *error.text ? error.text : strerror(errno));
    _exit(EXIT_FAILURE);
}

static int fill_from_child(const void *context, FILE *out)
{
    const struct conversion *conversion = context;
    pid_t child = fork();
    int status;

    if (child == 0)
        run_child(conversion, fileno(out));
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return -1;
    if (WIFSIGNALED(status))
        jm_fail(conversion->cause,
                "the process that read the report was killed (%s)",
                strsignal(WTERMSIG(status)));
    return status == 0 ? 0 : -1;
}

int jm_save(const struct jm_saving *saving, struct jm_error *error)
{
    struct conversion conversion = {.saving = saving};
    struct jm_error *cause;
    int result;

    if (strcmp(saving->path, JM_STANDARD_OUTPUT) == 0 || !leaves_root(saving))
        return saving->convert(saving->context, saving->path, error);
    cause = mmap(NULL, sizeof(*cause), PROT_READ | PROT_WRITE,
                 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (cause == MAP_FAILED)
        return jm_fail(error, "not enough memory to write %s", saving->path);
    conversion.cause = cause;
    result = temp_file_save(saving->path, fill_from_child, &conversion);
    if (result < 0)
        jm_fail(error, "cannot write %s: %.*s", saving->path,
                (int)sizeof(cause->text),
                *cause->text ? cause->text : strerror(errno));
    munmap(cause, sizeof(*cause));
    return result;
}
