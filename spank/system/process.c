#include "spank/system/process.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/text_file.h"
#include "jm/record.h"

/* Bounds the work that a job can cause by forking. */
#define TREE_PROCESSES_MAX 512
/* In /proc/PID/stat, counted from the field after the name. */
#define STAT_FIRST_TIME_FIELD 11
#define STAT_TIME_FIELDS 4
#define STAT_STATE_FIELD 0
#define STAT_EXIT_CODE_FIELD 49

/* The kernel's struct pidfd_info, which older headers lack. */
struct exit_info {
    uint64_t mask;
    uint64_t cgroup_id;
    uint32_t ids[11];
    int32_t wait_status;
};
#define EXIT_INFO_MASK (1U << 3)
#define EXIT_INFO_REQUEST _IOWR(0xff, 11, struct exit_info)

int process_open(pid_t pid)
{
    char path[32];

    snprintf(path, sizeof(path), "/proc/%d", (int)pid);
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static double number_field(const char *text, const char *name)
{
    const char *value = text_file_field(text, name);

    return value ? strtod(value, NULL) : NAN;
}

static id_t sole_id(const char *text, const char *name)
{
    const char *ids = text_file_field(text, name);
    char *rest;
    unsigned long real;

    if (!ids)
        return (id_t)-1;
    real = strtoul(ids, &rest, 10);
    for (int i = 0; i < 2; i++)
        if (strtoul(rest, &rest, 10) != real)
            return (id_t)-1;
    return (id_t)real;
}

/* Sets each of JM_RANK_METRICS. `text` is the process's status. */
static void read_metrics(const char *text, double metrics[JM_RANK_METRIC_COUNT])
{
    metrics[JM_RANK_METRIC_THREADS] = number_field(text, "Threads");
    metrics[JM_RANK_METRIC_PEAK_ANON] = 1024 * number_field(text, "RssAnon");
}

/* The kernel escapes the one field that a job names, so it cannot forge
 * another.
 */
static int read_status(int process_fd, struct process_status *status,
                       pid_t *pid)
{
    char text[16384];
    const char *cpus;

    if (text_file_read(process_fd, "status", text, sizeof(text)) < 0
        || isnan(number_field(text, "Uid")))
        return -1;
    cpus = text_file_field(text, "Cpus_allowed_list");
    *pid = (pid_t)number_field(text, "Pid");
    status->parent = (pid_t)number_field(text, "PPid");
    status->uid = sole_id(text, "Uid");
    if (sole_id(text, "Gid") == (id_t)-1)
        status->uid = (uid_t)-1;
    status->rss_bytes = 1024 * number_field(text, "VmRSS");
    status->peak_rss_bytes = 1024 * number_field(text, "VmHWM");
    status->library_bytes = 1024 * number_field(text, "VmLib");
    read_metrics(text, status->metrics);
    snprintf(status->cpu_list, sizeof(status->cpu_list), "%.*s",
             cpus ? (int)strcspn(cpus, "\n") : 0, cpus ? cpus : "");
    return 0;
}

int process_read_status(int process_fd, struct process_status *status)
{
    pid_t pid;

    return read_status(process_fd, status, &pid);
}

/* Counts from the last bracket, as the name may hold anything. NULL if none. */
static char *stat_field(char *text, int index)
{
    char *field = strrchr(text, ')');

    for (int i = 0; field && i <= index; i++)
        field = strchr(field + 1, ' ');
    return field ? field + 1 : NULL;
}

/* Its own and that of the children that it has reaped. */
static double read_cpu_s(int process_fd)
{
    char text[2048];
    char *field;
    double ticks = 0;

    if (text_file_read(process_fd, "stat", text, sizeof(text)) < 0)
        return 0;
    field = stat_field(text, STAT_FIRST_TIME_FIELD);
    for (int i = 0; field && i < STAT_TIME_FIELDS; i++)
        ticks += strtod(field, &field);
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

int32_t process_wait_status(int process_fd, int pid_fd)
{
    struct exit_info info = {.mask = EXIT_INFO_MASK};
    char text[2048];

    /* Others than root read a zombie's status as 0, whatever it is. */
    if (text_file_read(process_fd, "stat", text, sizeof(text)) == 0) {
        const char *state = stat_field(text, STAT_STATE_FIELD);
        const char *field = stat_field(text, STAT_EXIT_CODE_FIELD);
        int32_t status = field ? (int32_t)strtol(field, NULL, 10) : 0;

        if (field && *state == 'Z' && (status != 0 || geteuid() == 0))
            return status;
    }
    if (ioctl(pid_fd, EXIT_INFO_REQUEST, &info) == 0
        && info.mask & EXIT_INFO_MASK)
        return info.wait_status;
    return JM_NONE;
}

struct tree {
    pid_t pids[TREE_PROCESSES_MAX];
    size_t count;
    size_t next; /* the first that has not been visited */
};

static void add_children(int process_fd, pid_t pid, struct tree *tree)
{
    char path[48];
    char text[4096];
    char *next = text;
    long child;

    snprintf(path, sizeof(path), "task/%d/children", (int)pid);
    if (text_file_read(process_fd, path, text, sizeof(text)) < 0)
        return;
    while (tree->count < TREE_PROCESSES_MAX
           && (child = strtol(next, &next, 10)) > 0)
        tree->pids[tree->count++] = (pid_t)child;
}

/* Returns the descriptor of the tree's next living process of that user, or -1
 * at the end. Its children join the tree.
 */
static int open_next(struct tree *tree, uid_t uid,
                     struct process_status *status)
{
    while (tree->next < tree->count) {
        int fd = process_open(tree->pids[tree->next++]);
        pid_t pid;

        if (fd < 0)
            continue;
        if (read_status(fd, status, &pid) == 0 && !isnan(status->rss_bytes)
            && status->uid == uid) {
            add_children(fd, pid, tree);
            return fd;
        }
        close(fd);
    }
    return -1;
}

static int start_tree(struct tree *tree, int process_fd,
                      struct process_status *status)
{
    pid_t pid;

    tree->count = tree->next = 0;
    if (read_status(process_fd, status, &pid) < 0 || isnan(status->rss_bytes))
        return -1;
    add_children(process_fd, pid, tree);
    return 0;
}

void process_visit_tree(int process_fd,
                        void (*visit)(int process_fd, void *argument),
                        void *argument)
{
    struct process_status root, child;
    struct tree tree;
    int fd;

    if (start_tree(&tree, process_fd, &root) < 0)
        return;
    visit(process_fd, argument);
    while ((fd = open_next(&tree, root.uid, &child)) >= 0) {
        visit(fd, argument);
        close(fd);
    }
}

int process_read_tree(int process_fd, struct process_status *status,
                      double *cpu_s)
{
    struct process_status child;
    struct tree tree;
    int fd;

    if (start_tree(&tree, process_fd, status) < 0)
        return -1;
    if (cpu_s)
        *cpu_s = read_cpu_s(process_fd);
    while ((fd = open_next(&tree, status->uid, &child)) >= 0) {
        status->rss_bytes += child.rss_bytes;
        for (size_t i = 0; i < JM_RANK_METRIC_COUNT; i++)
            status->metrics[i] += child.metrics[i];
        status->library_bytes += child.library_bytes;
        status->peak_rss_bytes =
            fmax(status->peak_rss_bytes, child.peak_rss_bytes);
        if (cpu_s)
            *cpu_s += read_cpu_s(fd);
        close(fd);
    }
    status->peak_rss_bytes = fmax(status->peak_rss_bytes, status->rss_bytes);
    return 0;
}
