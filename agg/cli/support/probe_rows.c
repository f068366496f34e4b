#include "agg/cli/support/probe_rows.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int start(const struct jm_probe_rows *probe, int output_fd, pid_t *pid)
{
    const char *arguments[] = {JM_PROBE_PATH, probe->task, probe->sysroot,
                               probe->path, NULL};
    posix_spawn_file_actions_t actions;

    signal(SIGCHLD, SIG_DFL);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    errno = posix_spawn(pid, JM_PROBE_PATH, &actions, NULL,
                        (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return errno ? -1 : 0;
}

/* Returns its status as from wait(2), or -1. */
static int run(struct jm_probe_rows *probe)
{
    int ends[2], status = -1;
    size_t size = 0;
    FILE *output;
    pid_t pid;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    output = fdopen(ends[0], "r");
    if (!output || start(probe, ends[1], &pid) < 0)
        pid = -1;
    close(ends[1]);
    if (pid > 0 && getdelim(&probe->text, &size, '\0', output) < 0) {
        free(probe->text);
        probe->text = NULL;
    }
    if (output)
        fclose(output);
    if (pid > 0)
        waitpid(pid, &status, 0);
    return status;
}

static int explain_failure(char *text, int status, struct jm_error *error)
{
    char *last = text && WIFEXITED(status) ? strrchr(text, '\n') : NULL;

    if (!last)
        return jm_fail(error, JM_PROBE_PATH " failed: %s",
                       WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                           : "install Joulemark again");
    *last = '\0';
    last = strrchr(text, '\n');
    return jm_fail(error, "%s", last ? last + 1 : text);
}

static int check_sysroot(const char *sysroot, struct jm_error *error)
{
    struct stat directory;

    if (!*sysroot)
        return 0;
    if (stat(sysroot, &directory) < 0)
        return jm_fail(error, "cannot open %s: %s", sysroot, strerror(errno));
    return S_ISDIR(directory.st_mode)
               ? 0
               : jm_fail(error, "%s is not a directory: unpack a capture first",
                         sysroot);
}

static struct jm_value read_cell(const struct jm_column *column,
                                 const char *cell)
{
    return column->kind == JM_KIND_NUMBER && *cell
               ? jm_number(strtod(cell, NULL))
               : jm_string(cell);
}

int jm_probe_rows_fetch(struct jm_probe_rows *probe, struct jm_rows *rows,
                        struct jm_error *error)
{
    char *rest, *line;
    int status;

    if (check_sysroot(probe->sysroot, error) < 0)
        return -1;
    status = run(probe);
    if (status < 0)
        return jm_fail(error,
                       "cannot run " JM_PROBE_PATH ": %s; install Joulemark "
                       "again",
                       strerror(errno));
    if (status != 0)
        return explain_failure(probe->text, status, error);
    rows->count = 0;
    for (rest = probe->text; (line = strsep(&rest, "\n")) && *line;) {
        struct jm_value *values = array_append(
            &probe->values, NULL, sizeof(*values), probe->column_count);

        if (!values)
            return jm_fail(error, "not enough memory for the table");
        for (size_t i = 0; i < probe->column_count; i++)
            values[i] =
                read_cell(&probe->columns[i], line ? strsep(&line, "\t") : "");
        rows->count++;
    }
    rows->rows = probe;
    return 0;
}

void jm_probe_rows_release(struct jm_probe_rows *probe)
{
    free(probe->text);
    array_release(&probe->values);
}

void jm_probe_rows_get(const void *context, size_t row, struct jm_value *values)
{
    const struct jm_probe_rows *probe = ((const struct jm_rows *)context)->rows;
    const struct jm_value *all = probe->values.items;

    memcpy(values, all + row * probe->column_count,
           probe->column_count * sizeof(*values));
}
