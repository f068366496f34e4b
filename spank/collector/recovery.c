#include "spank/collector/recovery.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "spank/collector/collector.h"
#include "spank/collector/job_state.h"

#define DAY_S ((time_t)24 * 3600)
/* How long data waits that cannot be delivered, or for its user to fetch it. */
#define KEEP_S (30 * DAY_S)
/* Between the steps of a job that has no prolog's collector, nothing holds its
 * directory. Slurm is not asked about it at every other job's end.
 */
#define QUIET_S 600

static struct collector collector;

static time_t age_s(const struct spool *spool, const char *name)
{
    struct stat entry;

    return fstatat(spool->base_fd, name, &entry, AT_SYMLINK_NOFOLLOW) == 0
               ? time(NULL) - entry.st_mtime
               : 0;
}

static bool has_ended(const char *name, enum jm_role role)
{
    if (spool_is_set_aside(name))
        return true;
    if (role != JM_ROLE_NODE_START && age_s(&collector.spool, name) < QUIET_S)
        return false;
    futimens(collector.spool.fd, NULL);
    return job_state_is_over(&collector.job);
}

/* Returns whether the directory is now locked, and its job is to be ended. */
static bool take_up(const char *name, enum jm_role role)
{
    struct spool *spool = &collector.spool;
    struct jm_error error;

    if (spool_enter(spool, name, false, &error) < 0 || spool_lock(spool) < 0)
        return false;
    if (spool_load_job(spool, &collector.job) < 0) {
        if (age_s(spool, name) > KEEP_S)
            spool_remove(spool);
        return false;
    }
    if (collector.job.end_time_s > 0
        && (double)time(NULL) - collector.job.end_time_s > KEEP_S) {
        spool_remove(spool);
        return false;
    }
    return has_ended(name, role);
}

static bool is_worth_a_look(const char *name, const struct jm_open *open)
{
    if (spool_is_refuge(name))
        return age_s(&collector.spool, name) > KEEP_S;
    return spool_is_job(name) && !spool_is_job_of(name, open->job.id)
           && (open->role == JM_ROLE_NODE_START || spool_is_set_aside(name)
               || age_s(&collector.spool, name) >= QUIET_S);
}

/* One at a time, each in a process of its own. */
static void recover(const char *name, enum jm_role role)
{
    struct jm_error error;
    pid_t pid = fork();

    if (pid > 0)
        waitpid(pid, NULL, 0);
    if (pid != 0)
        return;
    if (spool_is_refuge(name))
        spool_remove_refuge(&collector.spool, name);
    else if (take_up(name, role))
        collector_run(&collector, JM_ROLE_NODE_START, &error);
    exit(EXIT_SUCCESS);
}

void recovery_start(const struct jm_config *config, const struct jm_open *open)
{
    struct dir_list list = {0};
    struct jm_error error;
    size_t first = 0;

    collector.config = *config;
    if (spool_open(&collector.spool, config->spool, false, &error) == 0)
        list = dir_list_read(collector.spool.base_fd, ".");
    while (first < list.count
           && !is_worth_a_look(list.entries[first]->d_name, open))
        first++;
    if (first < list.count && fork() == 0) {
        close(JM_CONTROL_FD);
        for (size_t i = first; i < list.count; i++)
            if (is_worth_a_look(list.entries[i]->d_name, open))
                recover(list.entries[i]->d_name, open->role);
        exit(EXIT_SUCCESS);
    }
    dir_list_release(&list);
    spool_close(&collector.spool);
}
