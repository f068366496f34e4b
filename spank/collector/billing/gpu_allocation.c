#include "spank/collector/billing/gpu_allocation.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/dir_list.h"
#include "common/text_file.h"
#include "spank/collector/spool/spool.h"
#include "spank/sensors/gpus/job_gpus.h"

#define PREFIX "gpus-"

static void write_record(int spool_fd, const char *name, const char *gpus)
{
    int fd =
        openat(spool_fd, name,
               O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);

    if (fd < 0)
        return;
    dprintf(fd, "%s\n", gpus);
    close(fd);
}

static void remove_stale_records(int spool_fd)
{
    struct dir_list list = dir_list_read(spool_fd, ".");
    struct timespec uptime;

    clock_gettime(CLOCK_BOOTTIME, &uptime);
    for (size_t i = 0; i < list.count; i++) {
        const char *name = list.entries[i]->d_name;
        struct stat record;

        if (strncmp(name, PREFIX, strlen(PREFIX)) == 0
            && fstatat(spool_fd, name, &record, AT_SYMLINK_NOFOLLOW) == 0
            && record.st_mtime < time(NULL) - uptime.tv_sec)
            unlinkat(spool_fd, name, 0);
    }
    dir_list_release(&list);
}

void gpu_allocation_handle(const struct jm_config *config, struct jm_open *open)
{
    struct jm_job *job = &open->job;
    bool to_write = open->role == JM_ROLE_PROLOG && *job->gpus;
    struct spool spool = {.base_fd = -1, .fd = -1};
    char name[SPOOL_NAME_BYTES_MAX];
    struct jm_error error;

    snprintf(name, sizeof(name), PREFIX "%u", job->id);
    if (open->role != JM_ROLE_COMMAND
        && spool_open(&spool, config->spool, to_write, &error) == 0) {
        if (to_write)
            write_record(spool.base_fd, name, job->gpus);
        else if (open->role == JM_ROLE_STEP)
            text_file_read(spool.base_fd, name, job->gpus, sizeof(job->gpus));
        else if (open->role == JM_ROLE_NODE_START)
            remove_stale_records(spool.base_fd);
        else
            unlinkat(spool.base_fd, name, 0);
    }
    spool_close(&spool);
}

void gpu_allocation_count_others(int spool_fd, uint32_t job_id,
                                 unsigned counts[JM_GPUS_MAX])
{
    struct dir_list list = dir_list_read(spool_fd, ".");

    memset(counts, 0, JM_GPUS_MAX * sizeof(*counts));
    for (size_t i = 0; i < list.count; i++) {
        const char *name = list.entries[i]->d_name;
        char gpus[JM_NAME_BYTES_MAX];

        if (strncmp(name, PREFIX, strlen(PREFIX)) != 0
            || strtoul(name + strlen(PREFIX), NULL, 10) == job_id
            || text_file_read(spool_fd, name, gpus, sizeof(gpus)) < 0)
            continue;
        for (int32_t index = 0; index < JM_GPUS_MAX; index++)
            counts[index] += job_gpus_include(gpus, index);
    }
    dir_list_release(&list);
}
