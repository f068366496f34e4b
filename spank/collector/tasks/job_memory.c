#include "spank/collector/tasks/job_memory.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spank/system/cgroup.h"

/* `name` ends with the space before the number. */
static double find_bytes(const char *text, const char *name)
{
    for (const char *at = text; (at = strstr(at, name)); at++)
        if (at == text || at[-1] == '\n')
            return strtod(at + strlen(name), NULL);
    return NAN;
}

/* Version 1 includes the steps' cgroups only in its totals. */
double job_memory_parse(const char *text)
{
    double v1_bytes =
        find_bytes(text, "total_rss ") + find_bytes(text, "total_shmem ");

    return isnan(v1_bytes)
               ? find_bytes(text, "anon ") + find_bytes(text, "shmem ")
               : v1_bytes;
}

void job_memory_sample(struct job_memory *memory, int process_fd)
{
    char text[4096] = "";
    struct cgroup cgroup;

    if (!memory->is_open && cgroup_find(&cgroup, process_fd, "memory") == 0
        && cgroup_ascend_to_job(&cgroup) == 0) {
        memory->stat_fd = cgroup_open(&cgroup, "memory.stat", O_RDONLY);
        memory->is_open = memory->stat_fd >= 0;
    }
    if (memory->is_open
        && pread(memory->stat_fd, text, sizeof(text) - 1, 0) > 0)
        memory->peak_bytes = fmax(memory->peak_bytes, job_memory_parse(text));
}

void job_memory_close(struct job_memory *memory)
{
    if (memory->is_open)
        close(memory->stat_fd);
    memory->is_open = false;
}

void job_memory_add_records(const struct job_memory *memory,
                            struct records *records)
{
    if (memory->peak_bytes > 0)
        records_add_attribute(records, JM_KEY_JOB_MEMORY_PEAK, "%.0f",
                              memory->peak_bytes);
}
