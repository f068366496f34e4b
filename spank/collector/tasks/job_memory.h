/* The memory of a whole job on this node, by its cgroup. The cgroup's own peak
 * includes the page cache, so anonymous and shared memory is sampled instead.
 */
#ifndef SPANK_COLLECTOR_TASKS_JOB_MEMORY_H
#define SPANK_COLLECTOR_TASKS_JOB_MEMORY_H

#include "common/records.h"

/* Starts zeroed. */
struct job_memory {
    bool is_open;
    int stat_fd;
    double peak_bytes;
};

/* Takes a sample. Until it has found the job's cgroup, it looks for that of the
 * process.
 */
void job_memory_sample(struct job_memory *memory, int process_fd);
void job_memory_close(struct job_memory *memory);

/* The anonymous and shared bytes in the text of memory.stat, or NaN. */
double job_memory_parse(const char *text);

/* Adds an attribute of a STEP. */
void job_memory_add_records(const struct job_memory *memory,
                            struct records *records);

#endif
