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
#include <unistd.h>

#include "common/files.h"
#include "common/sockets.h"
#include "common/timed.h"
#include "jm/slurm_setup.h"
#include "spank/collector/billing/gpu_allocation.h"
#include "spank/collector/collector.h"
#include "spank/collector/level.h"
#include "spank/collector/recovery.h"
#include "spank/protocol/reply.h"
#include "spank/system/cgroup.h"
#include "spank/system/log.h"

#define JOIN_TRIES 400
#define JOIN_PAUSE_US 10000
#define HANDOVER_TIMEOUT_MS 5000

static struct jm_open request;
static struct jm_config config;
static struct jm_config_problems config_problems;
static struct slurm_setup slurm; /* read only for the extern step's end */

/* A child that holds slurmstepd's descriptors makes srun hang, and Slurm
 * signals slurmstepd's children when a step ends.
 */
static int detach(void)
{
    struct rlimit files;
    sigset_t all;
    pid_t pid;
    int null_fd;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    pid = fork();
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

static void *load_config(void *used_path)
{
    const char **path = used_path;
    struct jm_error error;

    if (request.role == JM_ROLE_COMMAND
        || check_config_owner(*path, &error) == 0) {
        jm_config_load(&config, request.config_path, request.job.node,
                       &config_problems);
    } else {
        jm_config_refuse(&config, &error, &config_problems);
        *path = "/dev/null";
    }
    if (request.role == JM_ROLE_EXTERN_END)
        slurm_setup_find(&slurm);
    return NULL;
}

/* After a failure a thread may still be waiting for the file. */
static int configure(struct jm_error *error)
{
    static const char *path;
    const char *given =
        *request.config_path ? request.config_path : JM_CONFIG_PATH;
    bool is_heard = request.step.node_index == 0 && !request.step.resumed
                    && (request.options.level > JM_LEVEL_OFF
                        || request.role == JM_ROLE_PROLOG);

    path = given;
    if (timed_run(load_config, &path, JM_CONFIG_WAIT_S) < 0)
        return jm_fail(error,
                       "%s could not be read in %d s: keep it on a local disk",
                       given, JM_CONFIG_WAIT_S);
    /* The commands that this one runs must read the same file, and no other. */
    setenv(JM_CONFIG_VARIABLE, path, true);
    for (size_t i = 0; is_heard && i < config_problems.count; i++)
        reply_warning(JM_CONTROL_FD, "%s", config_problems.list[i].text);
    if (request.role != JM_ROLE_COMMAND)
        return 0;
    memcpy(config.spool, request.spool, sizeof(config.spool));
    if (*request.sysroot)
        memcpy(config.sysroot, request.sysroot, sizeof(config.sysroot));
    return 0;
}

/* For a process that will outlive its hook. */
static void leave_slurm(void)
{
    struct jm_error error;

    if (request.role != JM_ROLE_COMMAND && cgroup_leave_slurm(&error) < 0)
        log_line(LOG_WARNING, "%s", error.text);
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

/* Fails if the directory is that of an earlier job with the same id. */
static int take_up_job(struct spool *spool, struct job *job)
{
    if (spool_load_job(spool, job) < 0) {
        job_init(job, &request);
        return 0;
    }
    if (request.role == JM_ROLE_PROLOG || job->facts.uid != request.job.uid) {
        spool_set_aside(spool);
        return -1;
    }
    log_line(LOG_WARNING, "its collector has died, and a new one takes over "
                          "from the last checkpoint");
    job_resume_clock(job);
    return 0;
}

/* Returns 1 once the client is served, and 0 if there is nothing to do. */
static int join(struct spool *spool, struct jm_error *error)
{
    static struct job job;
    bool wanted = level_wants_collector(&request, &config);
    char name[SPOOL_NAME_BYTES_MAX];

    spool_job_name(request.job.id, name);
    if (spool_open(spool, config.spool, wanted, error) < 0)
        return wanted ? -1 : 0;
    for (int try = 0; try < JOIN_TRIES; try++) {
        if (spool_enter(spool, name, wanted, error) < 0)
            return wanted ? -1 : 0;
        if (spool_lock(spool) < 0) {
            if (hand_over(spool) == 0)
                return 1;
            usleep(JOIN_PAUSE_US);
        } else if (!wanted && !jm_role_ends_job(request.role)) {
            return 0;
        } else if (take_up_job(spool, &job) == 0) {
            leave_slurm();
            return collector_run(&config, spool, &job, JM_CONTROL_FD, false,
                                 error)
                           < 0
                       ? -1
                       : 1;
        }
    }
    return jm_fail(error, "the collector that holds %s/%s does not answer",
                   spool->base, spool->name);
}

/* `cause` is NULL if the job is not meant to be measured. */
static void turn_client_away(const struct jm_error *cause, bool is_heard)
{
    if (cause)
        log_line(LOG_ERR, "it is not measured on this node: %s", cause->text);
    if (cause && is_heard && request.step.node_index == 0)
        reply_warning(JM_CONTROL_FD,
                      "%s; the job runs unprofiled: see [collect] in "
                      "joulemark.conf(5)",
                      cause->text);
    /* Closing a socket with an unread message would drop the replies. */
    recv(JM_CONTROL_FD, NULL, 0, MSG_DONTWAIT);
    reply_ready(JM_CONTROL_FD, JM_LEVEL_OFF, "", false);
}

int main(void)
{
    struct spool spool = {.base_fd = -1, .fd = -1};
    struct jm_error error;
    int result = 0;

    /* The request stays in the socket for whichever collector serves it. */
    if (recv(JM_CONTROL_FD, &request, sizeof(request), MSG_PEEK | MSG_DONTWAIT)
            != sizeof(request)
        || request.version != JM_CONTROL_VERSION) {
        fputs(
            "joulemark-collect is started by srun --joulemark or by joulemark "
            "run, of the same release\n",
            stderr);
        return EXIT_FAILURE;
    }
    if (detach() < 0)
        return EXIT_FAILURE;
    if (request.role != JM_ROLE_COMMAND)
        log_open(request.job.id);
    if (configure(&error) < 0) {
        /* The file system may keep this process from ending. */
        leave_slurm();
        turn_client_away(&error, request.options.level > JM_LEVEL_OFF);
        _exit(EXIT_FAILURE);
    }
    gpu_allocation_handle(&config, &request);
    if (request.role == JM_ROLE_EXTERN_END && !slurm.prolog_runs_in_job) {
        turn_client_away(NULL, false);
        return EXIT_SUCCESS;
    }
    if (jm_role_ends_job(request.role) || request.role == JM_ROLE_NODE_START)
        recovery_start(&config, &request);
    if (request.role != JM_ROLE_NODE_START)
        result = join(&spool, &error);
    if (result <= 0)
        turn_client_away(result < 0 ? &error : NULL, true);
    spool_close(&spool);
    return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
