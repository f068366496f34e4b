#include "spank/system/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/text_file.h"
#include "jm/record.h"

/* Bounds the work that a job can cause by forking. */
#define TREE_PROCESSES_MAX 512
#define THREADS_MAX 256
/* Forks with less anonymous memory than this are not worth a look at what they
 * share, for which the kernel walks their page tables.
 */
#define FORK_BYTES_MIN 0x1p22
#define WALK_LIMIT_S 0.05
/* A line of the maps has a path, after some 80 characters of numbers. */
#define MAPS_LINE_BYTES 4352
/* In /proc/PID/stat, counted from the field after the name. */
#define STAT_FIRST_TIME_FIELD 11
#define STAT_OWN_TIME_FIELDS 2
#define STAT_TIME_FIELDS 4 /* with those of the children that it has reaped */
#define STAT_STATE_FIELD 0
#define STAT_FLAGS_FIELD 6
#define STAT_FLAG_FORK_NO_EXEC 0x40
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

/* Sets those of JM_RANK_METRICS that the kernel has. `text` is the process's
 * status. */
static void read_metrics(const char *text, double metrics[JM_RANK_METRIC_COUNT])
{
    for (size_t i = 0; i < JM_RANK_METRIC_COUNT; i++)
        metrics[i] = NAN;
    metrics[JM_RANK_METRIC_THREADS] = number_field(text, "Threads");
    metrics[JM_RANK_METRIC_PEAK_ANON] = 1024 * number_field(text, "RssAnon");
    metrics[JM_RANK_METRIC_PEAK_SHARED] =
        1024 * (number_field(text, "RssFile") + number_field(text, "RssShmem"));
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

static double read_cpu_s(int process_fd, int field_count)
{
    char text[2048];
    char *field;
    double ticks = 0;

    if (text_file_read(process_fd, "stat", text, sizeof(text)) < 0)
        return 0;
    field = stat_field(text, STAT_FIRST_TIME_FIELD);
    for (int i = 0; field && i < field_count; i++)
        ticks += strtod(field, &field);
    return ticks / (double)sysconf(_SC_CLK_TCK);
}

double process_own_cpu_s(int process_fd)
{
    return read_cpu_s(process_fd, STAT_OWN_TIME_FIELDS);
}

bool process_is_fork(int process_fd)
{
    char text[2048];
    const char *flags;

    if (text_file_read(process_fd, "stat", text, sizeof(text)) < 0)
        return false;
    flags = stat_field(text, STAT_FLAGS_FIELD);
    return flags && strtoul(flags, NULL, 10) & STAT_FLAG_FORK_NO_EXEC;
}

int process_read_scheduling(int process_fd, double *on_cpu_s,
                            double *cpu_wait_s)
{
    char text[128];
    char *rest;

    if (text_file_read(process_fd, "schedstat", text, sizeof(text)) < 0)
        return -1;
    *on_cpu_s = strtod(text, &rest) / 1e9;
    *cpu_wait_s = strtod(rest, NULL) / 1e9;
    return 0;
}

bool process_visit_maps(int process_fd, size_t *bytes_left,
                        void (*visit)(const char *line, void *argument),
                        void *argument)
{
    int fd = openat(process_fd, "maps", O_RDONLY | O_CLOEXEC);
    FILE *maps = fd < 0 ? NULL : fdopen(fd, "r");
    char line[MAPS_LINE_BYTES];
    bool is_whole = false;

    if (!maps) {
        if (fd >= 0)
            close(fd);
        return false;
    }
    while (fgets(line, sizeof(line), maps) && strlen(line) <= *bytes_left) {
        *bytes_left -= strlen(line);
        line[strcspn(line, "\n")] = '\0';
        visit(line, argument);
        /* The list also ends early, without an error, if the process exits or
         * execs meanwhile. The stack lies above all libraries.
         */
        is_whole |= !strchr(line, '/') && strstr(line, " [stack]");
    }
    fclose(maps);
    return is_whole;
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

static void add_thread_children(int process_fd, pid_t thread, struct tree *tree)
{
    char path[48];
    char text[4096];
    char *next = text;
    long child;

    snprintf(path, sizeof(path), "task/%d/children", (int)thread);
    if (text_file_read(process_fd, path, text, sizeof(text)) < 0)
        return;
    while (tree->count < TREE_PROCESSES_MAX
           && (child = strtol(next, &next, 10)) > 0)
        tree->pids[tree->count++] = (pid_t)child;
}

/* The kernel lists a child under the thread that started it. */
static void add_children(int process_fd, pid_t pid,
                         const struct process_status *status, struct tree *tree)
{
    int fd =
        status->metrics[JM_RANK_METRIC_THREADS] > 1
            ? openat(process_fd, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC)
            : -1;
    DIR *threads = fd < 0 ? NULL : fdopendir(fd);
    const struct dirent *entry;

    if (!threads) {
        if (fd >= 0)
            close(fd);
        add_thread_children(process_fd, pid, tree);
        return;
    }
    for (int i = 0; i < THREADS_MAX && (entry = readdir(threads)); i++)
        if (entry->d_name[0] != '.')
            add_thread_children(process_fd,
                                (pid_t)strtol(entry->d_name, NULL, 10), tree);
    closedir(threads);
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
            add_children(fd, pid, status, tree);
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
    add_children(process_fd, pid, status, tree);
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

/* The anonymous memory of the processes that were measured in time. */
struct sharing {
    double deadline_s;
    double resident_bytes;
    double proportional_bytes; /* each page divided by how many map it */
};

static void measure_sharing(int process_fd, void *argument)
{
    struct sharing *sharing = argument;
    char text[4096];
    double resident_kib, proportional_kib;

    if (clock_now_s() > sharing->deadline_s
        || text_file_read(process_fd, "smaps_rollup", text, sizeof(text)) < 0)
        return;
    resident_kib = number_field(text, "Anonymous");
    proportional_kib = number_field(text, "Pss_Anon");
    /* Before Linux 5.3, the kernel gives only the sum of all kinds. */
    if (isnan(proportional_kib))
        proportional_kib = fmin(number_field(text, "Pss"), resident_kib);
    if (isnan(resident_kib + proportional_kib))
        return;
    sharing->resident_bytes += 1024 * resident_kib;
    sharing->proportional_bytes += 1024 * proportional_kib;
}

/* What remains of the sum of the tree's anonymous memory, from 0 to 1, if each
 * page counts once. Processes for which there is no time are taken to share as
 * much as the others.
 */
static double find_distinct_share(int process_fd)
{
    struct sharing sharing = {.deadline_s = clock_now_s() + WALK_LIMIT_S};

    process_visit_tree(process_fd, measure_sharing, &sharing);
    return sharing.resident_bytes > 0
               ? sharing.proportional_bytes / sharing.resident_bytes
               : 1;
}

int process_read_tree(int process_fd, struct process_status *status,
                      double *cpu_s)
{
    double *anonymous_bytes = &status->metrics[JM_RANK_METRIC_PEAK_ANON];
    double shared_bytes;
    struct process_status child;
    bool has_forks = false;
    struct tree tree;
    int fd;

    if (start_tree(&tree, process_fd, status) < 0)
        return -1;
    if (cpu_s)
        *cpu_s = read_cpu_s(process_fd, STAT_TIME_FIELDS);
    shared_bytes = status->metrics[JM_RANK_METRIC_PEAK_SHARED];
    while ((fd = open_next(&tree, status->uid, &child)) >= 0) {
        for (size_t i = 0; i < JM_RANK_METRIC_COUNT; i++)
            status->metrics[i] += child.metrics[i];
        /* Related processes mostly map the same files. */
        shared_bytes =
            fmax(shared_bytes, child.metrics[JM_RANK_METRIC_PEAK_SHARED]);
        has_forks = has_forks
                    || (child.metrics[JM_RANK_METRIC_PEAK_ANON] > FORK_BYTES_MIN
                        && process_is_fork(fd));
        status->library_bytes += child.library_bytes;
        status->peak_rss_bytes =
            fmax(status->peak_rss_bytes, child.peak_rss_bytes);
        if (cpu_s)
            *cpu_s += read_cpu_s(fd, STAT_TIME_FIELDS);
        close(fd);
    }
    if (has_forks)
        *anonymous_bytes *= find_distinct_share(process_fd);
    status->metrics[JM_RANK_METRIC_PEAK_SHARED] = shared_bytes;
    status->rss_bytes =
        fmax(status->rss_bytes, *anonymous_bytes + shared_bytes);
    status->peak_rss_bytes = fmax(status->peak_rss_bytes, status->rss_bytes);
    return 0;
}
