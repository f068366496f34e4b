#include "spank/sensors/counters/resctrl.h"

#include <ctype.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define GROUPS RESCTRL_DIRECTORY "/mon_groups"
#define TOTAL_FILE "mbm_total_bytes"
#define DOMAIN_PREFIX "mon_L3_"
#define BYTES_PER_S_MAX 1e13
#define FALLBACK "; a rank's bandwidth is estimated instead, where it can be"

struct resctrl_owner resctrl_owner(const struct machine *machine,
                                   const char *node, uint32_t job_id)
{
    struct resctrl_owner owner = {.machine = machine};

    snprintf(owner.prefix, sizeof(owner.prefix), "joulemark-%.*s-%u-",
             (int)strnlen(node, HOST_NAME_MAX), node, job_id);
    return owner;
}

void resctrl_sweep(const struct resctrl_owner *owner)
{
    struct dir_list groups = machine_list(owner->machine, GROUPS);
    size_t length = strlen(owner->prefix);

    for (size_t i = 0; i < groups.count; i++) {
        const char *name = groups.entries[i]->d_name;
        char path[sizeof(GROUPS) + NAME_MAX + 1];

        /* The prefix of job 1 on "n" begins the names of job 7 on "n-1". */
        if (strncmp(name, owner->prefix, length) != 0
            || strchr(name + length, '-'))
            continue;
        snprintf(path, sizeof(path), GROUPS "/%s", name);
        unlinkat(owner->machine->root_fd, path, AT_REMOVEDIR);
    }
    dir_list_release(&groups);
}

bool resctrl_probe(const struct machine *machine, struct notes *notes)
{
    char features[256];

    if (machine_read_text(machine, features, sizeof(features),
                          RESCTRL_DIRECTORY "/info/L3_MON/mon_features")
        < 0)
        notes_add(
            notes, JM_TOPIC_BANDWIDTH,
            "mount -t resctrl resctrl /" RESCTRL_DIRECTORY,
            "resctrl is not mounted, or cannot monitor on this processor");
    else if (!strstr(features, TOTAL_FILE))
        notes_add(notes, JM_TOPIC_BANDWIDTH,
                  "on Skylake-SP, boot with rdt=mbmtotal",
                  "resctrl does not monitor memory bandwidth here");
    else
        return true;
    return false;
}

/* resctrl moves one thread at a time. */
static int move_threads(int tasks_fd, pid_t pid)
{
    const struct dirent *thread;
    char path[32];
    DIR *threads;

    if (dprintf(tasks_fd, "%d\n", (int)pid) < 0)
        return -1;
    snprintf(path, sizeof(path), "/proc/%d/task", (int)pid);
    threads = opendir(path);
    if (!threads)
        return -1;
    while ((thread = readdir(threads)))
        if (thread->d_name[0] != '.')
            dprintf(tasks_fd, "%s\n", thread->d_name);
    return closedir(threads);
}

static int move_process(const struct resctrl_group *group, pid_t pid)
{
    char path[PATH_MAX];
    int fd, result, move_errno;

    snprintf(path, sizeof(path), "%s/tasks", group->path);
    fd = openat(group->machine->root_fd, path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    result = move_threads(fd, pid);
    move_errno = errno;
    close(fd);
    errno = move_errno;
    return result;
}

void resctrl_open(struct resctrl_group *group,
                  const struct resctrl_owner *owner, pid_t pid, double time_s,
                  struct notes *notes)
{
    *group = (struct resctrl_group){.start_time_s = time_s};
    snprintf(group->path, sizeof(group->path), GROUPS "/%s%d", owner->prefix,
             (int)pid);
    if (mkdirat(owner->machine->root_fd, group->path, 0700) < 0) {
        bool full = errno == ENOSPC || errno == EBUSY;

        notes_add(notes, JM_TOPIC_BANDWIDTH,
                  full ? "run fewer tasks on a node" : "use srun --joulemark",
                  "resctrl gave no monitoring group: %s" FALLBACK,
                  full ? "all are in use" : strerror(errno));
        return;
    }
    group->machine = owner->machine;
    if (move_process(group, pid) < 0) {
        notes_add(notes, JM_TOPIC_BANDWIDTH,
                  "leave jobs in resctrl's default control group",
                  "resctrl did not take a task: %s" FALLBACK, strerror(errno));
        resctrl_close(group);
    }
}

void resctrl_close(struct resctrl_group *group)
{
    if (group->machine)
        unlinkat(group->machine->root_fd, group->path, AT_REMOVEDIR);
    group->machine = NULL;
}

/* AMD gives a group a counter only in the domains where it runs, and the others
 * read "Unavailable". That is no loss unless the domain has counted before.
 */
static double read_domain(struct resctrl_group *group, const char *name,
                          size_t index)
{
    const uint64_t bit = UINT64_C(1) << MIN(index, 63);
    char text[32];

    if (machine_read_text(group->machine, text, sizeof(text),
                          "%s/mon_data/%s/" TOTAL_FILE, group->path, name)
        < 0)
        return NAN;
    if (!isdigit((unsigned char)*text))
        return strcmp(text, "Unavailable") == 0 && !(group->used_domains & bit)
                   ? 0
                   : NAN;
    group->used_domains |= bit;
    return strtod(text, NULL);
}

static double sum_domains(struct resctrl_group *group)
{
    char path[PATH_MAX];
    struct dir_list domains;
    double sum;

    snprintf(path, sizeof(path), "%s/mon_data", group->path);
    domains = machine_list(group->machine, path);
    sum = domains.count > 0 ? 0 : NAN;
    for (size_t i = 0; i < domains.count; i++) {
        const char *name = domains.entries[i]->d_name;

        if (strncmp(name, DOMAIN_PREFIX, strlen(DOMAIN_PREFIX)) == 0)
            sum += read_domain(group, name, i);
    }
    dir_list_release(&domains);
    return sum;
}

/* The kernel starts a new group at zero, and extends its counters to 64 bits.
 */
void resctrl_read(struct resctrl_group *group, double time_s)
{
    double bytes;

    if (!group->machine || group->broken)
        return;
    bytes = sum_domains(group);
    group->trouble = NULL;
    if (isnan(bytes)) {
        group->trouble = "was unavailable";
    } else if (bytes < group->bytes) {
        group->trouble = "ran backwards";
        group->broken = true;
    } else if (bytes > BYTES_PER_S_MAX * (time_s - group->start_time_s + 1)) {
        group->trouble = "read an impossible value";
        group->broken = true;
    } else if (bytes == 0) {
        group->trouble = "was stuck at zero";
    } else {
        group->bytes = bytes;
    }
}

double resctrl_bytes(const struct resctrl_group *group)
{
    return group->machine && !group->trouble && group->bytes > 0 ? group->bytes
                                                                 : NAN;
}

void resctrl_explain(const struct resctrl_group *group, struct notes *notes)
{
    if (group->machine && group->trouble)
        notes_add(notes, JM_TOPIC_BANDWIDTH,
                  "if it recurs, set [collect] resctrl = off",
                  "resctrl's count of a task's traffic %s" FALLBACK,
                  group->trouble);
}
