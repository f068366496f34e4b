#include "spank/collector/billing/job_cpu.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/perf_event.h>

#include "common/text_file.h"
#include "spank/system/cgroup.h"
#include "spank/system/process.h"

#define CGROUP_V2_FIELD "usage_usec"
/* /proc is too slow to read for every task each time. */
#define AUDITS_PER_READ 2
/* Reading a running task's counter interrupts it. */
#define READS_WHILE_UNBILLED 8
#define AUDIT_TOLERANCE_S 0.05

/* The kernel takes its counter off a process that runs a file which it cannot
 * read. An audit compares with /proc, and from then on adds what is hidden.
 */
struct billed_task {
    TAILQ_ENTRY(billed_task) link;
    pid_t pid;
    int process_fd;
    int counter_fd; /* -1 if the kernel has none for us */
    double counted_s;
    double hidden_s;
    bool hides;
};

struct job_cpu {
    TAILQ_HEAD(task_list, billed_task)
    tasks;                      /* the longest without an audit first */
    char cgroup_path[PATH_MAX]; /* empty if there is none */
    double cgroup_reading_s;    /* NaN while it cannot be read */
    double cgroup_gain_s;       /* these two since the last sum */
    double tasks_gain_s;
    double total_s;
    bool was_billed;
};

static void use_cgroup(struct job_cpu *cpu, const struct cgroup *job)
{
    snprintf(cpu->cgroup_path, sizeof(cpu->cgroup_path), "%s/%s",
             job->directory, job->is_v2 ? "cpu.stat" : "cpuacct.usage");
}

/* Slurm may make the cgroup late, or remove it between steps. A new one starts
 * at zero.
 */
static void read_cgroup(struct job_cpu *cpu)
{
    const size_t prefix = strlen(CGROUP_V2_FIELD);
    double before_s = cpu->cgroup_reading_s;
    char text[64];

    cpu->cgroup_reading_s = NAN;
    if (!*cpu->cgroup_path)
        return;
    if (text_file_read(AT_FDCWD, cpu->cgroup_path, text, sizeof(text)) < 0) {
        cpu->cgroup_reading_s = errno == ENOENT ? 0 : NAN;
        return;
    }
    cpu->cgroup_reading_s = strncmp(text, CGROUP_V2_FIELD, prefix) == 0
                                ? strtod(text + prefix, NULL) * 1e-6
                                : strtod(text, NULL) * 1e-9;
    if (cpu->cgroup_reading_s > before_s)
        cpu->cgroup_gain_s += cpu->cgroup_reading_s - before_s;
}

static void read_task(struct job_cpu *cpu, struct billed_task *task, bool audit)
{
    struct process_status status;
    double tree_s = NAN, gap_s;
    uint64_t count_ns;

    if (audit || task->hides)
        process_read_tree(task->process_fd, &status, &tree_s);
    if (task->counter_fd >= 0
        && read(task->counter_fd, &count_ns, sizeof(count_ns))
               == sizeof(count_ns)) {
        cpu->tasks_gain_s += (double)count_ns * 1e-9 - task->counted_s;
        task->counted_s = (double)count_ns * 1e-9;
    }
    gap_s = tree_s - task->counted_s;
    if (!(gap_s > (task->hides ? task->hidden_s : AUDIT_TOLERANCE_S)))
        return;
    /* What was hidden earlier would claim others' time of this interval. */
    if (task->hides)
        cpu->tasks_gain_s += gap_s - task->hidden_s;
    task->hides = true;
    task->hidden_s = gap_s;
}

static int open_counter(pid_t pid)
{
    /* The clock counts the kernel's time too; the flags only ask for less
     * privilege.
     */
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attr),
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .inherit = true,
        .exclude_kernel = true,
        .exclude_hv = true,
    };

    return (int)syscall(SYS_perf_event_open, &attr, pid, -1, -1,
                        PERF_FLAG_FD_CLOEXEC);
}

struct job_cpu *job_cpu_create(void)
{
    struct job_cpu *cpu = calloc(1, sizeof(*cpu));

    if (cpu) {
        TAILQ_INIT(&cpu->tasks);
        cpu->cgroup_reading_s = NAN;
    }
    return cpu;
}

static void destroy_task(struct billed_task *task)
{
    if (task->counter_fd >= 0)
        close(task->counter_fd);
    close(task->process_fd);
    free(task);
}

void job_cpu_destroy(struct job_cpu *cpu)
{
    if (!cpu)
        return;
    for (struct billed_task *task = TAILQ_FIRST(&cpu->tasks), *next; task;
         task = next) {
        next = TAILQ_NEXT(task, link);
        destroy_task(task);
    }
    free(cpu);
}

void job_cpu_begin_task(struct job_cpu *cpu, pid_t pid)
{
    int process_fd = process_open(pid);
    struct billed_task *task;
    struct cgroup cgroup;

    if (process_fd < 0)
        return;
    task = calloc(1, sizeof(*task));
    if (!task) {
        close(process_fd);
        return;
    }
    task->pid = pid;
    task->process_fd = process_fd;
    task->counter_fd = open_counter(pid);
    task->hides = task->counter_fd < 0;
    TAILQ_INSERT_TAIL(&cpu->tasks, task, link);
    if (!*cpu->cgroup_path && cgroup_find(&cgroup, process_fd, "cpuacct") == 0
        && cgroup_ascend_to_job(&cgroup) == 0)
        use_cgroup(cpu, &cgroup);
    read_cgroup(cpu);
}

void job_cpu_begin_extern_step(struct job_cpu *cpu, pid_t slurmstepd)
{
    int process_fd = process_open(slurmstepd);
    struct cgroup cgroup;

    if (process_fd < 0)
        return;
    if (cgroup_find_by_slurmstepd(&cgroup, process_fd, "cpuacct") == 0)
        use_cgroup(cpu, &cgroup);
    close(process_fd);
    read_cgroup(cpu);
}

/* Slurm suspends a job by signals, and with cgroups by freezing it too. */
static bool is_stopped(const struct billed_task *task)
{
    char text[512];
    const char *name_end;

    if (text_file_read(task->process_fd, "stat", text, sizeof(text)) < 0)
        return false;
    name_end = strrchr(text, ')');
    if (!name_end || strncmp(name_end, ") R", 3) == 0)
        return false;
    return strncmp(name_end, ") T", 3) == 0
           || cgroup_is_frozen(task->process_fd);
}

bool job_cpu_has_stopped_task(const struct job_cpu *cpu)
{
    const struct billed_task *first = TAILQ_FIRST(&cpu->tasks);
    const struct billed_task *last = TAILQ_LAST(&cpu->tasks, task_list);

    return first && (is_stopped(first) || (last != first && is_stopped(last)));
}

void job_cpu_end_task(struct job_cpu *cpu, pid_t pid)
{
    struct billed_task *task = TAILQ_FIRST(&cpu->tasks);

    while (task && task->pid != pid)
        task = TAILQ_NEXT(task, link);
    if (!task)
        return;
    read_task(cpu, task, false);
    read_cgroup(cpu);
    TAILQ_REMOVE(&cpu->tasks, task, link);
    destroy_task(task);
}

double job_cpu_read_s(struct job_cpu *cpu, bool is_billed)
{
    size_t turn = is_billed ? AUDITS_PER_READ : READS_WHILE_UNBILLED;
    size_t count = 0;

    for (struct billed_task *task = TAILQ_FIRST(&cpu->tasks);
         task && (is_billed || count < turn); task = TAILQ_NEXT(task, link))
        read_task(cpu, task, count++ < AUDITS_PER_READ && is_billed);
    for (size_t i = 0; i < turn && count >= turn; i++) {
        struct billed_task *served = TAILQ_FIRST(&cpu->tasks);

        TAILQ_REMOVE(&cpu->tasks, served, link);
        TAILQ_INSERT_TAIL(&cpu->tasks, served, link);
    }
    read_cgroup(cpu);
    /* Tasks that are read late bring time that the cgroup has already given. */
    if (cpu->cgroup_gain_s > 0 && !(is_billed && cpu->was_billed))
        cpu->tasks_gain_s = 0;
    cpu->was_billed = is_billed;
    cpu->total_s += fmax(cpu->tasks_gain_s, cpu->cgroup_gain_s);
    cpu->tasks_gain_s = cpu->cgroup_gain_s = 0;
    return cpu->total_s;
}
