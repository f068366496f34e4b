/* A process as /proc shows it. A descriptor of its directory there goes on
 * naming that process, and no other, after its pid is reused.
 */
#ifndef SPANK_SYSTEM_PROCESS_H
#define SPANK_SYSTEM_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "jm/metrics.h"

struct process_status {
    pid_t parent;
    uid_t uid;        /* -1 unless its real, effective and saved ids agree */
    double rss_bytes; /* NaN for a zombie */
    double peak_rss_bytes; /* likewise */
    double library_bytes;  /* the code of shared libraries; likewise */
    double metrics[JM_RANK_METRIC_COUNT]; /* NaN where the kernel has none */
    char cpu_list[512];
};

/* Returns the descriptor, or -1. */
int process_open(pid_t pid);

int process_read_status(int process_fd, struct process_status *status);

/* Its own CPU time, without its children's. 0 if it is gone. */
double process_own_cpu_s(int process_fd);

/* Whether it is still a copy of its parent: it has forked, but made no exec. */
bool process_is_fork(int process_fd);

/* How long its main thread has run, and has been ready but without a CPU. */
int process_read_scheduling(int process_fd, double *on_cpu_s,
                            double *cpu_wait_s);

/* Calls `visit` with each line of its memory map, until `*bytes_left` are used
 * up. Returns false unless it read the whole map.
 */
bool process_visit_maps(int process_fd, size_t *bytes_left,
                        void (*visit)(const char *line, void *argument),
                        void *argument);

/* The same, but the sizes and metrics include those of its descendants. Pages
 * that they share count once. With `cpu_s`, also their CPU time, which costs as
 * much again.
 */
int process_read_tree(int process_fd, struct process_status *status,
                      double *cpu_s);

/* Calls `visit` for the process and for those descendants that have its user.
 * The descriptor that `visit` gets is closed after the call.
 */
void process_visit_tree(int process_fd,
                        void (*visit)(int process_fd, void *argument),
                        void *argument);

/* Of a process that has exited and is not our child. Before Linux 6.15 it is
 * JM_NONE once its parent has reaped it.
 */
int32_t process_wait_status(int process_fd, int pid_fd);

#endif
