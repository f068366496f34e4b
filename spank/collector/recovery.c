#include "spank/collector/recovery.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/dir_list.h"
#include "spank/collector/collector.h"
#include "spank/collector/exchange/controller.h"
#include "spank/collector/lifecycle.h"
#include "spank/system/cgroup.h"
#include "spank/system/log.h"

/* A job whose collector was killed may still be running. Slurm is not asked
 * about it at every other job's end.
 */
#define QUIET_S 600

struct recovery {
    const struct jm_config *config;
    const struct jm_open *open;
    struct spool spool;
    struct job job;
};

static double age_s(const struct spool *spool, const char *name)
{
    struct stat entry;

    return fstatat(spool->base_fd, name, &entry, AT_SYMLINK_NOFOLLOW) == 0
               ? difftime(time(NULL), entry.st_mtime)
               : 0;
}

static bool has_ended(const struct recovery *recovery, const char *name)
{
    static struct controller_answer answer;

    if (spool_is_set_aside(name))
        return true;
    futimens(recovery->spool.fd, NULL);
    controller_ask(recovery->job.facts.id, &answer);
    return controller_says_over(&answer, &recovery->job);
}

/* Returns whether the directory is now locked, and its job is to be ended. */
static bool take_up(struct recovery *recovery, const char *name)
{
    struct spool *spool = &recovery->spool;
    struct job *job = &recovery->job;
    struct jm_error error;

    if (spool_enter(spool, name, false, &error) < 0 || spool_lock(spool) < 0)
        return false;
    if (spool_load_job(spool, job) < 0) {
        if (age_s(spool, name) <= LIFECYCLE_KEEP_S)
            return false;
        log_line(LOG_ERR,
                 "dropped %s/%s, which has been unreadable for 30 days",
                 spool->base, name);
        spool_remove(spool);
        return false;
    }
    log_open(job->facts.id);
    if (job->end_time_s > 0
        && (double)time(NULL) - job->end_time_s > LIFECYCLE_KEEP_S) {
        log_line(LOG_ERR, "after 30 days, its undelivered data is dropped");
        spool_remove(spool);
        return false;
    }
    job_resume_clock(job);
    return has_ended(recovery, name);
}

static bool is_worth_a_look(const struct recovery *recovery, const char *name)
{
    double waited_s = age_s(&recovery->spool, name);

    if (spool_is_fallback(name))
        return waited_s > LIFECYCLE_KEEP_S;
    return spool_is_job(name) && !spool_is_job_of(name, recovery->open->job.id)
           && (recovery->open->role == JM_ROLE_NODE_START
               || spool_is_set_aside(name) || waited_s >= QUIET_S)
           && !spool_is_locked(&recovery->spool, name);
}

static void recover(struct recovery *recovery, const char *name, int done_fd)
{
    struct jm_error error;

    signal(SIGCHLD, SIG_DFL);
    if (spool_is_fallback(name)) {
        log_line(LOG_ERR,
                 "removed %s/%s, whose reports nobody fetched in 30 days",
                 recovery->spool.base, name);
        spool_remove_fallback(&recovery->spool, name);
    } else if (take_up(recovery, name)) {
        log_line(LOG_INFO, "trying again to deliver its data");
        if (collector_run(recovery->config, &recovery->spool, &recovery->job,
                          done_fd, true, &error)
            < 0)
            log_line(LOG_WARNING, "%s", error.text);
    }
}

/* Each job gets a collector of its own, which may stay to wait for other nodes.
 * The next one starts when that has done what it can at present. Only one
 * process on a node does this, so a file system that hangs does not collect
 * more of them.
 */
static void recover_all(struct recovery *recovery, const struct dir_list *list)
{
    int lock_fd = openat(recovery->spool.base_fd, ".", O_RDONLY | O_CLOEXEC);
    struct jm_error error;
    struct jm_reply reply;

    if (flock(lock_fd, LOCK_EX | LOCK_NB) < 0)
        return;
    if (cgroup_leave_slurm(&error) < 0)
        log_line(LOG_WARNING, "%s", error.text);
    signal(SIGCHLD, SIG_IGN);
    for (size_t i = 0; i < list->count; i++) {
        const char *name = list->entries[i]->d_name;
        int ends[2];

        if (!is_worth_a_look(recovery, name)
            || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
            continue;
        if (fork() == 0) {
            close(lock_fd);
            close(ends[0]);
            recover(recovery, name, ends[1]);
            return;
        }
        close(ends[1]);
        while (read(ends[0], &reply, sizeof(reply)) > 0)
            ;
        close(ends[0]);
    }
}

void recovery_start(const struct jm_config *config, const struct jm_open *open)
{
    static struct recovery recovery;
    struct dir_list list = {0};
    struct jm_error error;
    bool has_work = false;
    bool is_child;

    recovery.config = config;
    recovery.open = open;
    if (spool_open(&recovery.spool, config->spool, false, &error) == 0)
        list = dir_list_read(recovery.spool.base_fd, ".");
    for (size_t i = 0; i < list.count && !has_work; i++)
        has_work = is_worth_a_look(&recovery, list.entries[i]->d_name);
    is_child = has_work && fork() == 0;
    if (is_child) {
        close(JM_CONTROL_FD);
        log_open(JM_UNKNOWN);
        recover_all(&recovery, &list);
    }
    dir_list_release(&list);
    spool_close(&recovery.spool);
    if (is_child)
        exit(EXIT_SUCCESS);
}
