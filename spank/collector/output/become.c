#include "spank/collector/output/become.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"

/* slurmd's immunity to the out-of-memory killer is not for users. */
static void drop_oom_immunity(void)
{
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

    if (fd >= 0) {
        files_write_at(fd, "0", 1, 0);
        close(fd);
    }
}

/* `list` is as in struct jm_job, and may be empty. The user's name in that
 * struct can come from the job's environment, so it must not choose the groups.
 */
static int set_groups(uid_t uid, gid_t gid, const char *list)
{
    const struct passwd *account;
    char name[LOGIN_NAME_MAX];
    gid_t groups[JM_GROUPS_BYTES_MAX / 2];
    size_t count = 0;

    for (char *end; *list && count < JM_COUNT(groups); list = end + !!*end)
        groups[count++] = (gid_t)strtoul(list, &end, 10);
    if (count > 0)
        return setgroups(count, groups);
    account = getpwuid(uid);
    if (!account)
        return setgroups(1, &gid);
    snprintf(name, sizeof(name), "%s", account->pw_name);
    return initgroups(name, gid);
}

static int become(uid_t uid, gid_t gid, const char *groups)
{
    errno = EPERM;
    if (geteuid() != 0)
        return geteuid() == uid ? 0 : -1;
    /* To the kernel, an id of -1 means that the caller's stays. */
    if (uid == (uid_t)-1 || gid == (gid_t)-1)
        return -1;
    drop_oom_immunity();
    if (set_groups(uid, gid, groups) < 0 || setresgid(gid, gid, gid) < 0
        || setresuid(uid, uid, uid) < 0)
        return -1;
    /* The user must not trace a process that has a copy of root's memory. */
    return prctl(PR_SET_DUMPABLE, 0);
}

int become_job_user(const struct job *job)
{
    const struct jm_job *facts = &job->facts;

    /* A mask that shuts out the owner would make new directories useless. */
    umask(facts->umask == JM_UNKNOWN ? 077 : facts->umask & 077);
    return job->without_slurm ? 0
                              : become(facts->uid, facts->gid, facts->groups);
}

int become_archive_user(const char *name)
{
    char *end;
    unsigned long number = strtoul(name, &end, 10);
    const struct passwd *account;

    if (!*name)
        return 0;
    account = *end ? getpwnam(name) : getpwuid((uid_t)number);
    if (!account)
        return *end ? -1 : become((uid_t)number, (gid_t)number, "");
    return become(account->pw_uid, account->pw_gid, "");
}
