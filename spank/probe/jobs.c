/* The doctor's checks of the jobs that have a directory in the node's spool. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/dir_list.h"
#include "common/text_file.h"
#include "spank/collector/spool/spool.h"
#include "spank/probe/probe.h"
#include "spank/system/cgroup.h"
#include "spank/system/process.h"

/* A job that has just ended may still be on its way. */
#define DELIVERY_LIMIT_S 120
#define NAMED_JOBS_MAX 10
/* The kernel cuts a process's name to this. */
#define COLLECTOR_NAME "joulemark-colle"
#define SEE_THE_LOG "`journalctl -t joulemark-collect` gives the cause"

struct undelivered {
    size_t count;
    time_t oldest_time_s;
    char ids[NAMED_JOBS_MAX * sizeof(", 4294967295")];
};

/* Such a name begins job-ID.TIME, with the time when it was set aside. */
static bool parse_set_aside(const char *name, uint32_t *job_id, time_t *time_s)
{
    if (!spool_is_job(name) || !spool_is_set_aside(name))
        return false;
    *job_id = (uint32_t)strtoul(strchr(name, '-') + 1, NULL, 10);
    *time_s = (time_t)strtoll(strchr(name, '.') + 1, NULL, 10);
    return true;
}

static void add_undelivered(struct undelivered *waiting, uint32_t job_id,
                            time_t time_s)
{
    size_t length = strlen(waiting->ids);

    if (waiting->count == 0 || time_s < waiting->oldest_time_s)
        waiting->oldest_time_s = time_s;
    if (waiting->count++ < NAMED_JOBS_MAX)
        snprintf(waiting->ids + length, sizeof(waiting->ids) - length, "%s%u",
                 length ? ", " : "", job_id);
}

static void check_delivery(const char *spool, const struct dir_list *list)
{
    struct undelivered waiting = {0};
    char since[32] = "";
    struct tm local;

    for (size_t i = 0; i < list->count; i++) {
        uint32_t job_id;
        time_t time_s;

        if (parse_set_aside(list->entries[i]->d_name, &job_id, &time_s)
            && time_s < time(NULL) - DELIVERY_LIMIT_S)
            add_undelivered(&waiting, job_id, time_s);
    }
    if (waiting.count == 0) {
        rows_print_check("delivery", JM_STATUS_WORKS, NULL,
                         "no data of an ended job waits in the spool");
        return;
    }
    if (localtime_r(&waiting.oldest_time_s, &local))
        strftime(since, sizeof(since), "%FT%T", &local);
    rows_print_check(
        "delivery", JM_STATUS_WRONG,
        SEE_THE_LOG ": fix that, then restart slurmd or let any job end, "
                    "before the data is deleted at the age of 30 days",
        "the data of %zu job%s (%s%s) has waited in %s since %s", waiting.count,
        waiting.count == 1 ? "" : "s", waiting.ids,
        waiting.count > NAMED_JOBS_MAX ? " and more" : "", spool, since);
}

/* Returns the next process with a flock on that inode, or 0. A line of
 * /proc/locks reads "1: FLOCK ADVISORY WRITE PID MAJOR:MINOR:INODE 0 EOF". Its
 * device is not compared, as Btrfs gives stat() another.
 */
static pid_t next_holder(FILE *locks, ino_t inode)
{
    char line[256], pid[16], number[32];

    while (fgets(line, sizeof(line), locks))
        if (sscanf(line, "%*s FLOCK %*s %*s %15s %*[^:]:%*[^:]:%31s", pid,
                   number)
                == 2
            && strtoull(number, NULL, 10) == inode)
            return (pid_t)strtol(pid, NULL, 10);
    return 0;
}

static bool is_misplaced_collector(pid_t pid, char cgroup[PATH_MAX])
{
    int fd = process_open(pid);
    char name[32];
    bool misplaced;

    if (fd < 0)
        return false;
    misplaced = text_file_read(fd, "comm", name, sizeof(name)) == 0
                && strcmp(name, COLLECTOR_NAME) == 0
                && cgroup_find_slurm(fd, cgroup) == 1;
    close(fd);
    return misplaced;
}

/* Returns whether the collector that has locked the directory is misplaced. */
static bool report_collector(int spool_fd, const char *name, FILE *locks)
{
    char cgroup[PATH_MAX];
    struct stat directory;
    pid_t pid;

    if (fstatat(spool_fd, name, &directory, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    rewind(locks);
    while ((pid = next_holder(locks, directory.st_ino)) > 0)
        if (is_misplaced_collector(pid, cgroup)) {
            rows_print_check(
                "collectors", JM_STATUS_WRONG,
                "let that job end before you restart slurmd; unless an earlier "
                "release started it, " SEE_THE_LOG,
                "the collector of %s (pid %d) is in Slurm's cgroup %s", name,
                (int)pid, cgroup);
            return true;
        }
    return false;
}

/* Slurm's collectors are known by their locks on this spool. One of `joulemark
 * run` has another spool, and rightly stays in the job that started it.
 */
static void check_collectors(int spool_fd, const struct dir_list *list)
{
    FILE *locks = fopen("/proc/locks", "re");
    bool any_misplaced = false;

    if (!locks) {
        rows_print_check("collectors", JM_STATUS_MISSING, "mount /proc",
                         "cannot read /proc/locks: %s", strerror(errno));
        return;
    }
    for (size_t i = 0; i < list->count; i++)
        if (spool_is_job(list->entries[i]->d_name))
            any_misplaced |=
                report_collector(spool_fd, list->entries[i]->d_name, locks);
    if (!any_misplaced)
        rows_print_check("collectors", JM_STATUS_WORKS, NULL,
                         "none is seen in slurmd's cgroup or in a job's");
    fclose(locks);
}

void jobs_check(const char *spool)
{
    int fd = open(spool, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct dir_list list;

    if (fd < 0) {
        /* The check of the spool itself explains any other failure. */
        if (errno == EACCES)
            rows_print_check("delivery", JM_STATUS_ROOT_ONLY,
                             "run this as root on the node",
                             "cannot list the jobs in %s", spool);
        return;
    }
    list = dir_list_read(fd, ".");
    check_delivery(spool, &list);
    check_collectors(fd, &list);
    dir_list_release(&list);
    close(fd);
}
