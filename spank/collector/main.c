/* joulemark-collect: becomes the collector of its client's job, or hands the
 * client to the one that is running. See jm/control.h.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include "common/files.h"
#include "spank/collector/billing/gpu_allocation.h"
#include "spank/collector/collector.h"
#include "spank/collector/level.h"
#include "spank/collector/recovery.h"
#include "spank/collector/reply.h"
#include "spank/system/cgroup.h"
#include "spank/system/sockets.h"

#define JOIN_TRIES 400
#define JOIN_PAUSE_US 10000
#define HANDOVER_TIMEOUT_MS 5000
/* The kernel wakes the prolog on this CPU, and it needs so long to end. */
#define PROLOG_EXIT_US 1500

/* A child that holds slurmstepd's descriptors makes srun hang, and Slurm
 * signals slurmstepd's children when a step ends. The prolog's process ends
 * before any step.
 */
static int detach(enum jm_role role)
{
    struct rlimit files;
    sigset_t all;
    pid_t pid;
    int null_fd;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    pid = role == JM_ROLE_PROLOG ? 0 : fork();
    if (pid != 0)
        _exit(pid < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
    setsid();
    umask(077);
    if (files_close_from(JM_CONTROL_FD + 1) < 0)
        return -1;
    null_fd = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < JM_CONTROL_FD; fd++)
        dup2(null_fd, fd);
    if (null_fd > JM_CONTROL_FD)
        close(null_fd);
    fcntl(JM_CONTROL_FD, F_SETFD, FD_CLOEXEC);
    /* Each task takes a descriptor for each event. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    return chdir("/");
}

static int check_config_owner(const char *path, struct jm_error *error)
{
    struct stat file;

    if (stat(path, &file) < 0
        || ((file.st_uid == 0 || file.st_uid == geteuid())
            && !(file.st_mode & S_IWOTH)
            && (file.st_gid == 0 || geteuid() != 0
                || !(file.st_mode & S_IWGRP))))
        return 0;
    return jm_fail(error,
                   "%s is ignored, because others than root can change it: "
                   "give it to root with mode 644",
                   path);
}

static void configure(struct jm_config *config, const struct jm_open *open)
{
    bool without_slurm = open->role == JM_ROLE_COMMAND;
    bool is_heard =
        open->step.node_index == 0 && !open->step.resumed
        && (open->options.level > JM_LEVEL_OFF || open->role == JM_ROLE_PROLOG);
    const char *path = *open->config_path ? open->config_path : JM_CONFIG_PATH;
    struct jm_config_problems problems;
    struct jm_error error;

    if (without_slurm || check_config_owner(path, &error) == 0) {
        jm_config_load(config, open->config_path, open->job.node, &problems);
    } else {
        jm_config_refuse(config, &error, &problems);
        path = "/dev/null";
    }
    /* The commands that this one runs must read the same file, and no other. */
    setenv(JM_CONFIG_VARIABLE, path, true);
    for (size_t i = 0; is_heard && i < problems.count; i++)
        reply_warning(JM_CONTROL_FD, "%s", problems.list[i].text);
    if (!without_slurm)
        return;
    memcpy(config->spool, open->spool, sizeof(config->spool));
    if (*open->sysroot)
        memcpy(config->sysroot, open->sysroot, sizeof(config->sysroot));
}

/* Fails if the collector was just leaving. */
static int hand_over(const struct spool *spool)
{
    const int client_fd = JM_CONTROL_FD;
    struct pollfd answer = {
        .fd = sockets_connect(spool->fd, SPOOL_CONTROL_SOCKET),
        .events = POLLIN};
    char taken;
    int result = -1;

    if (answer.fd < 0)
        return -1;
    if (sockets_send(answer.fd, "", 1, &client_fd, 1) == 0
        && (poll(&answer, 1, HANDOVER_TIMEOUT_MS) == 0
            || read(answer.fd, &taken, 1) == 1))
        result = 0;
    close(answer.fd);
    return result;
}

/* Slurm may go on with the launch while this collector starts: it holds the
 * spool's lock, so steps wait for it. If it fails, they try and say why.
 */
static void release_prolog(void)
{
    reply_ready(JM_CONTROL_FD, JM_LEVEL_ENERGY, "", "");
    usleep(PROLOG_EXIT_US);
}

/* Fails if the directory is that of an earlier job with the same id. */
static int take_up_job(struct collector *collector, const struct jm_open *open)
{
    if (spool_load_job(&collector->spool, &collector->job) < 0) {
        if (open->role == JM_ROLE_PROLOG)
            release_prolog();
        job_init(&collector->job, open);
        return 0;
    }
    if (open->role != JM_ROLE_PROLOG
        && collector->job.facts.uid == open->job.uid)
        return 0;
    spool_set_aside(&collector->spool);
    return -1;
}

/* Returns 1 once the client is served, and 0 if there is nothing to do. */
static int join(struct collector *collector, const struct jm_open *open,
                struct jm_error *error)
{
    struct spool *spool = &collector->spool;
    char name[SPOOL_NAME_BYTES_MAX];
    bool wanted = open->role != JM_ROLE_EPILOG
                  && (open->step.resumed || open->step.job_has_flag
                      || level_in_force(open->options.level, &collector->config)
                             != JM_LEVEL_OFF);

    if (spool_open(spool, collector->config.spool, wanted, error) < 0)
        return wanted ? -1 : 0;
    for (int try = 0; try < JOIN_TRIES; try++) {
        if (spool_enter(spool, spool_job_name(open->job.id, name), wanted,
                        error)
            < 0)
            return wanted ? -1 : 0;
        if (spool_lock(spool) < 0) {
            if (hand_over(spool) == 0)
                return 1;
            usleep(JOIN_PAUSE_US);
        } else if (!wanted && open->role != JM_ROLE_EPILOG) {
            return 0;
        } else if (take_up_job(collector, open) == 0) {
            return collector_run(collector, open->role, error) < 0 ? -1 : 1;
        }
    }
    return jm_fail(error, "the collector that holds %s/%s does not answer",
                   spool->base, spool->name);
}

int main(void)
{
    static struct collector collector = {.spool = {.base_fd = -1, .fd = -1}};
    static struct jm_open open;
    struct jm_error error;
    int result = 0;

    /* The request stays in the socket for whichever collector serves it. */
    if (recv(JM_CONTROL_FD, &open, sizeof(open), MSG_PEEK | MSG_DONTWAIT)
            != sizeof(open)
        || open.version != JM_CONTROL_VERSION) {
        fputs(
            "joulemark-collect is started by srun --joulemark or by joulemark "
            "run, of the same release\n",
            stderr);
        return EXIT_FAILURE;
    }
    if (detach(open.role) < 0)
        return EXIT_FAILURE;
    if (open.role != JM_ROLE_COMMAND && cgroup_leave_slurm(&error) < 0)
        syslog(LOG_DAEMON | LOG_WARNING, "%s", error.text);
    configure(&collector.config, &open);
    gpu_allocation_handle(&collector.config, &open);
    if (open.role == JM_ROLE_EPILOG || open.role == JM_ROLE_NODE_START)
        recovery_start(&collector.config, &open);
    if (open.role != JM_ROLE_NODE_START)
        result = join(&collector, &open, &error);
    if (result < 0 && open.step.node_index == 0)
        reply_warning(JM_CONTROL_FD,
                      "%s; the job runs unprofiled: see [collect] in "
                      "joulemark.conf(5)",
                      error.text);
    if (result <= 0) {
        /* Closing a socket with an unread message would drop the replies. */
        recv(JM_CONTROL_FD, &open, sizeof(open), MSG_DONTWAIT);
        reply_ready(JM_CONTROL_FD, JM_LEVEL_OFF, "", "");
    }
    spool_close(&collector.spool);
    return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
