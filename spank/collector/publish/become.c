#include "spank/collector/publish/become.h"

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

static int set_groups(gid_t gid, const char *name,
                      const struct jm_groups *known)
{
    if (known->count > 0 && known->count <= JM_GROUPS_MAX)
        return setgroups(known->count, known->list);
    return *name ? initgroups(name, gid) : setgroups(1, &gid);
}

static int become(uid_t uid, gid_t gid, const char *name,
                  const struct jm_groups *known)
{
    if (geteuid() != 0)
        return geteuid() == uid ? 0 : -1;
    drop_oom_immunity();
    if (set_groups(gid, name, known) < 0 || setresgid(gid, gid, gid) < 0
        || setresuid(uid, uid, uid) < 0)
        return -1;
    /* The user must not trace a process that can talk to slurmstepd. */
    return prctl(PR_SET_DUMPABLE, 0);
}

int become_job_user(const struct job *job, const struct jm_groups *groups)
{
    umask(job->facts.umask == JM_UNKNOWN ? 077 : job->facts.umask & 0777);
    return job->without_slurm
               ? 0
               : become(job->facts.uid, job->facts.gid, job->user, groups);
}

int become_archive_user(const char *name)
{
    static const struct jm_groups unknown;
    char *end;
    unsigned long number = strtoul(name, &end, 10);
    const struct passwd *account;
    char known_name[LOGIN_NAME_MAX];

    if (!*name)
        return 0;
    account = *end ? getpwnam(name) : getpwuid((uid_t)number);
    if (!account)
        return *end ? -1 : become((uid_t)number, (gid_t)number, "", &unknown);
    snprintf(known_name, sizeof(known_name), "%s", account->pw_name);
    return become(account->pw_uid, account->pw_gid, known_name, &unknown);
}
