/* The node's power from a command of the site's, as for Redfish or a PDU. */
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "spank/sensors/meters/shared_power.h"

#define TIMEOUT_S 8.0
#define OUTPUT_BYTES_MAX 128
#define SPACES " \t\r\n"

/* Whether only root, or the caller, can change what a resolved path names. */
static bool is_protected(const char *resolved)
{
    char path[PATH_MAX];
    struct stat status;

    snprintf(path, sizeof(path), "%s", resolved);
    for (;;) {
        if (lstat(*path ? path : "/", &status) < 0
            || (status.st_uid != 0 && status.st_uid != geteuid()))
            return false;
        /* In a sticky directory, others cannot replace the owner's files. */
        if (status.st_mode & (S_IWGRP | S_IWOTH)
            && !(S_ISDIR(status.st_mode) && status.st_mode & S_ISVTX))
            return false;
        if (!*path)
            return true;
        *strrchr(path, '/') = '\0';
    }
}

static int start(char *path, int output_fd, pid_t *pid)
{
    static char search_path[] = "PATH=/usr/sbin:/usr/bin:/sbin:/bin";
    char *arguments[] = {path, NULL}, *variables[] = {search_path, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    int error;

    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK
                                              | POSIX_SPAWN_SETSIGDEF
                                              | POSIX_SPAWN_SETPGROUP);
    error = posix_spawn(pid, path, &actions, &attributes, arguments, variables);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error ? ENOEXEC : 0;
}

/* Reads until the command closes its output. Returns an errno, or 0. */
static int read_output(int fd, char output[OUTPUT_BYTES_MAX])
{
    double deadline_s = clock_now_s() + TIMEOUT_S;
    size_t size = 0;

    while (size < OUTPUT_BYTES_MAX - 1) {
        int left_ms = (int)(1e3 * fmax(deadline_s - clock_now_s(), 0));
        ssize_t length;

        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, left_ms) <= 0)
            return ETIMEDOUT;
        length = read(fd, output + size, OUTPUT_BYTES_MAX - 1 - size);
        if (length <= 0)
            return 0;
        size += (size_t)length;
    }
    return EBADMSG;
}

static int parse_watts(char *output, double *power_w)
{
    char *rest;
    const char *unit;

    *power_w = strtod(output, &rest);
    if (rest == output)
        return EBADMSG;
    unit = strtok_r(rest, SPACES, &rest);
    if (unit && strcasecmp(unit, "W") != 0 && strcasecmp(unit, "watts") != 0)
        return EBADMSG;
    return unit && strtok_r(NULL, SPACES, &rest) ? EBADMSG : 0;
}

/* Only the output counts. The collector reaps all of its children, so the exit
 * status may never reach this thread.
 */
static int ask(const struct machine *machine, const char *command,
               struct power_answer *answer)
{
    char path[PATH_MAX], output[OUTPUT_BYTES_MAX] = "";
    int ends[2], error;
    pid_t pid;

    (void)machine;
    if (!realpath(command, path))
        return ENOEXEC;
    if (!is_protected(path))
        return EPERM;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return errno;
    error = start(path, ends[1], &pid);
    close(ends[1]);
    if (!error) {
        error = read_output(ends[0], output);
        /* Its group lasts while it runs, or a child of it holds the pipe. */
        if (waitpid(pid, NULL, WNOHANG) == 0 || error)
            kill(-pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
    close(ends[0]);
    return error ? error : parse_watts(output, &answer->power_w);
}

static void open_command(const struct machine *machine, struct meters *meters)
{
    struct shared_power source = {.ask = ask};

    if (!machine->power_command || !*machine->power_command)
        return;
    snprintf(source.argument, sizeof(source.argument), "%s",
             machine->power_command);
    shared_power_register(machine, meters, &source, "command", false);
}

static const struct sensor_failure failures[] = {
    {EPERM, "[node] power_command is not run, because a user could change it",
     "let root own it and each directory above it, and no one else write them"},
    {ENOEXEC, "[node] power_command cannot be run",
     "check its path, its mode and its first line"},
    {EBADMSG, "[node] power_command did not print the node's power",
     "have it print only a number of watts, such as 412.5"},
    {ERANGE, "[node] power_command printed an impossible power",
     "have it print watts, from 1 to 50000"},
    {0},
};

const struct sensor power_command_sensor = {
    .name = "command",
    .choice = JM_SOURCE_COMMAND,
    .capability = CAPABILITY_PROCESSOR_ENERGY,
    .may_block = true,
    .failures = failures,
    .open = open_command,
    .read = shared_power_read,
    .close = free,
};
