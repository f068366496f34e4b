/* A process as /proc shows it. A descriptor of its folder there goes on naming
 * that process, and no other, after its pid is reused.
 */
#ifndef COLLECTOR_PROCESS_H
#define COLLECTOR_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

struct process_status {
    pid_t parent;
    uid_t uid;
    double rss_bytes;      /* NaN for a zombie */
    double peak_rss_bytes; /* likewise */
    char cpu_list[512];
};

/* Returns the descriptor, or -1. */
int process_open(pid_t pid);

int process_read_status(int process_fd, struct process_status *status);

/* The same, but memory includes that of its descendants. With `cpu_s`, also
 * their CPU time, which costs as much again.
 */
int process_read_tree(int process_fd, struct process_status *status,
                      double *cpu_s);

#endif
