#include "spank/collector/publish/become.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "spank/collector/files.h"

#define KNOWN_GROUPS_MAX 1000
/* A directory that was down may have given too few. */
#define KNOWN_GROUPS_LIFE_S 60

/* A child leaves the job's groups here for the next ones, so that a run of
 * short steps does not ask the site's directory for each.
 */
static struct known_groups {
    time_t time_s;
    gid_t gid;
    int count; /* not above 0 if they are unknown */
    gid_t list[KNOWN_GROUPS_MAX];
} * job_groups;

void become_prepare(void)
{
    void *shared;

    if (job_groups)
        return;
    shared = mmap(NULL, sizeof(*job_groups), PROT_READ | PROT_WRITE,
                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    job_groups = shared == MAP_FAILED ? NULL : shared;
}

/* slurmd's immunity to the out-of-memory killer is not for users. */
static void drop_oom_immunity(void)
{
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

    if (fd >= 0) {
        files_write_at(fd, "0", 1, 0);
        close(fd);
    }
}

/* `known` may be NULL. */
static int set_groups(gid_t gid, const char *name, struct known_groups *known)
{
    if (known && known->count > 0 && known->gid == gid
        && time(NULL) - known->time_s < KNOWN_GROUPS_LIFE_S)
        return setgroups((size_t)known->count, known->list);
    if ((*name ? initgroups(name, gid) : setgroups(1, &gid)) < 0)
        return -1;
    if (known && *name) {
        known->time_s = time(NULL);
        known->gid = gid;
        known->count = getgroups(KNOWN_GROUPS_MAX, known->list);
    }
    return 0;
}

static int become(uid_t uid, gid_t gid, const char *name,
                  struct known_groups *known)
{
    int result;

    if (geteuid() != 0)
        return geteuid() == uid ? 0 : -1;
    drop_oom_immunity();
    result = set_groups(gid, name, known);
    /* No process of the user's may have a way to write there. */
    if (job_groups && munmap(job_groups, sizeof(*job_groups)) < 0)
        return -1;
    if (result < 0 || setresgid(gid, gid, gid) < 0
        || setresuid(uid, uid, uid) < 0)
        return -1;
    /* The user must not trace a process that can talk to slurmstepd. */
    return prctl(PR_SET_DUMPABLE, 0);
}

int become_job_user(const struct job *job)
{
    umask(job->facts.umask == JM_UNKNOWN ? 077 : job->facts.umask & 0777);
    return job->without_slurm
               ? 0
               : become(job->facts.uid, job->facts.gid, job->user, job_groups);
}

int become_archive_user(const char *name)
{
    char *end;
    unsigned long number = strtoul(name, &end, 10);
    const struct passwd *account;
    char known_name[LOGIN_NAME_MAX];

    if (!*name)
        return 0;
    account = *end ? getpwnam(name) : getpwuid((uid_t)number);
    if (!account)
        return *end ? -1 : become((uid_t)number, (gid_t)number, "", NULL);
    snprintf(known_name, sizeof(known_name), "%s", account->pw_name);
    return become(account->pw_uid, account->pw_gid, known_name, NULL);
}
