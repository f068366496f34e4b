/* Whether the kernel killed a process for want of memory, by the count that its
 * memory cgroup keeps.
 */
#ifndef SPANK_COLLECTOR_TASKS_OOM_H
#define SPANK_COLLECTOR_TASKS_OOM_H

#include <stdbool.h>
#include <stdint.h>

struct oom_count {
    int fd; /* -1 if there is none */
    long at_start;
};

struct oom_count oom_count_open(int process_fd);
void oom_count_close(struct oom_count *count);

bool oom_killed(const struct oom_count *count, int32_t wait_status);

#endif
