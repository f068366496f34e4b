/* A child process for work that can block, so that the event loop never waits
 * for a file system, a name service, another node or the controller.
 */
#ifndef SPANK_SYSTEM_WORKER_H
#define SPANK_SYSTEM_WORKER_H

#include <stdbool.h>
#include <sys/queue.h>
#include <sys/types.h>

#include "common/records.h"

/* The status of a worker that could not start, or was killed or stopped. */
#define WORKER_KILLED (-1)
#define WORKER_TIMED_OUT (-2)

/* What `kept_fd` becomes. */
#define WORKER_KEPT_FD 3

/* Both functions run in the child, with a copy of the caller's memory. */
struct worker_plan {
    /* Optional. It still has the caller's descriptors, and returns -1 or 0. */
    int (*prepare)(void *context);
    /* Has no descriptor but its output and `kept_fd`. Returns its status. */
    int (*run)(void *context);
    void *context;
    int kept_fd; /* 0 for none */
    double timeout_s;
};

/* Starts zeroed. It must stay in place from its start until its release. */
struct worker {
    LIST_ENTRY(worker) link;
    bool is_started;
    pid_t pid; /* 0 once it has ended */
    int output_fd;
    double deadline_time_s;
    int status;
};

/* Releases any earlier run. A failure shows as the status WORKER_KILLED. */
void worker_start(struct worker *worker, const struct worker_plan *plan);

/* Whether it has been started and has not ended. Kills it, with its children,
 * if its time is up.
 */
bool worker_is_running(struct worker *worker);

/* Adds what an ended worker wrote to its standard output, and then a NUL. */
void worker_read_output(const struct worker *worker, struct records *output);

/* Kills it if it is running, and makes it as new. */
void worker_release(struct worker *worker);

/* Call on SIGCHLD. */
void workers_reap(void);

#endif
