/* One followed process: its counters, memory, binding and shared segment. */
#ifndef SPANK_COLLECTOR_TASKS_TASK_H
#define SPANK_COLLECTOR_TASKS_TASK_H

#include <sys/queue.h>

#include "common/series.h"
#include "jm/control.h"
#include "spank/collector/profile/profiler.h"
#include "spank/collector/segment/segment.h"
#include "spank/collector/tasks/oom.h"
#include "spank/collector/tasks/unseen_mpi.h"
#include "spank/sensors/counters/counters.h"
#include "spank/sensors/counters/resctrl.h"
#include "spank/sensors/machine.h"
#include "spank/system/loop.h"
#include "spank/system/process.h"

struct step;

/* A reading of the scheduler's times for the main thread. */
struct task_scheduling {
    double time_s; /* 0 before the first reading */
    double on_cpu_s;
    double cpu_wait_s;
};

struct task {
    TAILQ_ENTRY(task) link;
    struct step *step;
    struct jm_task row;
    int process_fd;
    int segment_fd;
    bool is_static;          /* its program, so nothing was preloaded */
    struct loop_source exit; /* a descendant's pidfd */
    double library_bytes;    /* with its descendants'; 0 before its exec */
    struct unseen_mpi unseen_mpi;
    struct task_scheduling first_scheduling, last_scheduling;
    struct oom_count oom;
    struct counters counters;
    struct resctrl_group group;
    struct profile *profile; /* NULL if it is not sampled */
    /* These three are for stall.h. */
    struct segment_progress progress;
    double polling_s; /* for how long it has made no calls but polls */
    bool has_stall_stack;
    struct series series;
    double metrics[JM_RANK_METRIC_COUNT]; /* NaN until they are read */
    char cpu_list[sizeof(((struct process_status *)NULL)->cpu_list)];
};

TAILQ_HEAD(task_list, task);

/* Takes `process_fd`. `row` gives the id, the pid and the flags. A task that is
 * no descendant has yet to exec. NULL if memory ran out.
 */
struct task *task_create(struct jm_task row, int process_fd,
                         const struct events *events, struct notes *notes);
void task_destroy(struct task *task);

/* Reads all that changes. A new binding is added to `used_cpus`. */
void task_sample(struct task *task, const struct machine *machine,
                 struct cpu_list *used_cpus);

/* After a sample of a task that should be profiled: notes MPI that runs in it,
 * or in a descendant, without reporting to the collector.
 */
void task_note_unseen_mpi(struct task *task, struct notes *notes);

/* Sends the process a new shared segment and its own counters. */
int task_handshake(struct task *task, int socket_fd);

/* Adds what the task, or a process that it started, has reported. */
void task_add_io(struct task *task, const struct jm_io_sums *sums);

/* Takes the last readings. Of `ended`, NaN and JM_NONE mean unknown. */
void task_end(struct task *task, const struct jm_request *ended);

/* Notes why figures of a task that has ended are missing. */
void task_explain(const struct task *task, struct notes *notes);

void task_add_records(const struct task *task, struct records *records);

#endif
