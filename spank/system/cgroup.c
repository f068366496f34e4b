#include "spank/system/cgroup.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/text_file.h"

#define MOUNT "/sys/fs/cgroup"
#define NAMED "name="
#define LIST_BYTES_MAX 4096

/* A line of /proc/PID/cgroup, which is NUMBER:CONTROLLERS:PATH. */
struct membership {
    char *controllers; /* empty for v2 */
    const char *path;
};

static bool next_membership(char **lines, struct membership *member)
{
    char *line;

    while ((line = strsep(lines, "\n"))) {
        strsep(&line, ":");
        member->controllers = strsep(&line, ":");
        member->path = line;
        if (line)
            return true;
    }
    return false;
}

static bool lists(char *controllers, const char *wanted)
{
    const char *name;

    while ((name = strsep(&controllers, ",")))
        if (strcmp(name, wanted) == 0)
            return true;
    return false;
}

int cgroup_parse(struct cgroup *cgroup, const char *cgroups,
                 const char *controller)
{
    char copy[LIST_BYTES_MAX], *rest = copy;
    struct membership member;
    const char *path = NULL;

    snprintf(copy, sizeof(copy), "%s", cgroups);
    cgroup->is_v2 = true;
    while (cgroup->is_v2 && next_membership(&rest, &member)) {
        cgroup->is_v2 = !lists(member.controllers, controller);
        if (!*member.controllers || !cgroup->is_v2)
            path = member.path;
    }
    if (!path || strstr(path, "/.."))
        return -1;
    snprintf(cgroup->directory, sizeof(cgroup->directory), MOUNT "%s%s%s",
             cgroup->is_v2 ? "" : "/", cgroup->is_v2 ? "" : controller, path);
    return 0;
}

int cgroup_find(struct cgroup *cgroup, int process_fd, const char *controller)
{
    char cgroups[LIST_BYTES_MAX];

    if (text_file_read(process_fd, "cgroup", cgroups, sizeof(cgroups)) < 0)
        return -1;
    return cgroup_parse(cgroup, cgroups, controller);
}

int cgroup_ascend_to_job(struct cgroup *cgroup)
{
    char *step = strstr(cgroup->directory, "/step_");

    if (!step)
        return -1;
    *step = '\0';
    return 0;
}

/* On v1, slurmstepd is in the job's cgroup only in the freezer's hierarchy, and
 * the job has the same path in each.
 */
int cgroup_find_by_slurmstepd(struct cgroup *job, int process_fd,
                              const char *controller)
{
    struct cgroup freezer;

    if (cgroup_find(&freezer, process_fd, "freezer") < 0)
        return -1;
    *job = freezer;
    if (freezer.is_v2)
        return cgroup_ascend_to_job(job);
    if (fnmatch("*/uid_*/job_*", freezer.directory, 0) != 0)
        return -1;
    snprintf(job->directory, sizeof(job->directory), MOUNT "/%s%s", controller,
             freezer.directory + strlen(MOUNT "/freezer"));
    cgroup_ascend_to_job(job);
    return 0;
}

bool cgroup_is_frozen(int process_fd)
{
    char text[512], path[PATH_MAX + sizeof("/cgroup.events")];
    struct cgroup cgroup;

    if (cgroup_find(&cgroup, process_fd, "freezer") < 0)
        return false;
    snprintf(path, sizeof(path), "%s/%s", cgroup.directory,
             cgroup.is_v2 ? "cgroup.events" : "freezer.state");
    return text_file_read(AT_FDCWD, path, text, sizeof(text)) == 0
           && strstr(text, cgroup.is_v2 ? "frozen 1" : "FROZEN");
}

int cgroup_open(const struct cgroup *cgroup, const char *file, int flags)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", cgroup->directory, file);
    return open(path, flags | O_CLOEXEC);
}

/* slurmd's is that of its systemd unit, a leaf called slurmd on v2, or the one
 * for specialised cores and memory on v1.
 */
static bool belongs_to_slurm(const char *path)
{
    static const char *const patterns[] = {
        "*/slurmd*.service",
        "*/slurmd*.service/*",
        "*/slurmd",
        "*/slurm/system",
        "*/slurm_*/system",
        "*/uid_*/job_*",
        "*slurmstepd.scope/*/step_*",
    };

    for (size_t i = 0; i < JM_COUNT(patterns); i++)
        if (fnmatch(patterns[i], path, 0) == 0)
            return true;
    return false;
}

int cgroup_find_slurm(int process_fd, char path[PATH_MAX])
{
    char cgroups[LIST_BYTES_MAX], *rest = cgroups;
    struct membership member;

    if (text_file_read(process_fd, "cgroup", cgroups, sizeof(cgroups)) < 0)
        return -1;
    while (next_membership(&rest, &member))
        if (belongs_to_slurm(member.path)) {
            snprintf(path, PATH_MAX, "%s", member.path);
            return 1;
        }
    return 0;
}

/* The kernel reads 0 as the writer, whatever its PID namespace. */
static int enter(const char *directory)
{
    char path[PATH_MAX];
    int fd, failure;

    snprintf(path, sizeof(path), "%s/cgroup.procs", directory);
    fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    failure = write(fd, "0", 1) == 1 ? 0 : errno;
    close(fd);
    errno = failure;
    return failure ? -1 : 0;
}

/* Slurm keeps the leaf "system" in the scope of its steps for as long as the
 * node is up. The scope may have the node's name in front, and be in another
 * slice than slurmd, so this takes the nearest to the cgroup at `path`.
 */
static int enter_system_leaf(char *path)
{
    char pattern[PATH_MAX], *slash;
    int result = -1;

    while (result < 0 && (slash = strrchr(path, '/'))) {
        glob_t found;

        *slash = '\0';
        snprintf(pattern, sizeof(pattern),
                 MOUNT "%s/{,*.slice/}*slurmstepd.scope/system", path);
        if (glob(pattern, GLOB_BRACE | GLOB_NOESCAPE, NULL, &found) == 0)
            result = enter(found.gl_pathv[0]);
        globfree(&found);
    }
    return result;
}

/* A process in any other inner cgroup than the true root would keep systemd
 * from enabling controllers there. Only the true root has no cgroup.type.
 */
static int leave_v2(char *path)
{
    if (access(MOUNT "/cgroup.procs", F_OK) < 0)
        return enter(MOUNT "/unified");
    if (enter_system_leaf(path) == 0)
        return 0;
    errno = EBUSY;
    return access(MOUNT "/cgroup.type", F_OK) == 0 ? -1 : enter(MOUNT);
}

/* A hierarchy is mounted, or linked, under the name of each controller. */
static int leave_v1(const char *controllers)
{
    char root[PATH_MAX];

    if (strncmp(controllers, NAMED, strlen(NAMED)) == 0)
        controllers += strlen(NAMED);
    snprintf(root, sizeof(root), MOUNT "/%.*s", (int)strcspn(controllers, ","),
             controllers);
    return enter(root);
}

int cgroup_leave_slurm(struct jm_error *error)
{
    char cgroups[LIST_BYTES_MAX], path[PATH_MAX], *rest = cgroups;
    struct membership member;
    int result = 0;

    /* A kernel without cgroups has no such file. */
    if (text_file_read(AT_FDCWD, "/proc/self/cgroup", cgroups, sizeof(cgroups))
        < 0)
        return 0;
    while (next_membership(&rest, &member)) {
        snprintf(path, sizeof(path), "%s", member.path);
        if (belongs_to_slurm(path)
            && (*member.controllers ? leave_v1(member.controllers)
                                    : leave_v2(path))
                   < 0)
            result = jm_fail(error, "cannot leave Slurm's cgroup %s: %s",
                             member.path, strerror(errno));
    }
    return result;
}
