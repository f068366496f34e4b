/* In srun: tells the nodes what only this side knows about the output path. */
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spank/plugin/flags.h"
#include "spank/plugin/plugin.h"

/* As they were before srun put its own values there. */
static char allocation_id[16];
static char allocation_output[PATH_MAX];

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value ? value : "";
}

void srun_init(void)
{
    snprintf(allocation_id, sizeof(allocation_id), "%s",
             variable("SLURM_JOB_ID"));
    snprintf(allocation_output, sizeof(allocation_output), "%s",
             variable(FLAGS_VARIABLE("joulemark_output")));
}

/* No variable holds the job's working directory, and the prolog is given
 * srun's instead.
 */
static void ask_slurm_for_work_dir(void)
{
    char *arguments[] = {(char *)"squeue",      (char *)"--noheader",
                         (char *)"--format=%Z", (char *)"--jobs",
                         allocation_id,         NULL};
    posix_spawn_file_actions_t actions;
    char path[PATH_MAX] = "";
    int ends[2];
    pid_t pid = -1;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null",
                                     O_WRONLY, 0);
    if (posix_spawnp(&pid, arguments[0], &actions, NULL, arguments, environ))
        pid = -1;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (read(ends[0], path, sizeof(path) - 1) > 0 && path[0] == '/') {
        path[strcspn(path, "\n")] = '\0';
        setenv(PLUGIN_WORK_DIR_VARIABLE, path, true);
    }
    close(ends[0]);
    if (pid > 0)
        waitpid(pid, NULL, 0);
}

void srun_launch(void)
{
    const struct jm_options *options = flags_of_command();
    char folder[PATH_MAX];

    unsetenv(PLUGIN_STEP_DIR_VARIABLE);
    if (!*allocation_id
        || strcmp(allocation_id, variable(PLUGIN_BATCH_VARIABLE)) != 0) {
        /* Left over from the job that this one was submitted from. */
        unsetenv(PLUGIN_BATCH_VARIABLE);
        unsetenv(PLUGIN_WORK_DIR_VARIABLE);
    }
    if (!*allocation_id || options->level <= JM_LEVEL_OFF)
        return;
    if (!getenv(PLUGIN_WORK_DIR_VARIABLE))
        ask_slurm_for_work_dir();
    if (*options->output && strcmp(options->output, allocation_output) != 0
        && getcwd(folder, sizeof(folder)))
        setenv(PLUGIN_STEP_DIR_VARIABLE, folder, true);
}
