#include "agg/cli/support/job_files.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jm/queue.h"
#include "jm/record.h"

/* The restart count in the name of a job's report or parts directory, or -1. */
static long attempt_of(const char *name, const char *stem)
{
    const size_t prefix = strlen(JM_ATTEMPT_PREFIX);
    long attempt = 0;
    char *rest;

    if (strncmp(name, stem, strlen(stem)) != 0)
        return -1;
    name += strlen(stem);
    if (strncmp(name, JM_ATTEMPT_PREFIX, prefix) == 0) {
        attempt = strtol(name + prefix, &rest, 10);
        name = rest;
    }
    return strcmp(name, JM_REPORT_SUFFIX) == 0
                   || strcmp(name, JM_PARTS_SUFFIX) == 0
               ? attempt
               : -1;
}

static long latest_attempt(const char *path, const char *stem)
{
    DIR *directory = opendir(path);
    const struct dirent *entry;
    long latest = -1;

    if (!directory)
        return -1;
    while ((entry = readdir(directory))) {
        long attempt = attempt_of(entry->d_name, stem);

        if (attempt > latest)
            latest = attempt;
    }
    closedir(directory);
    return latest;
}

void jm_job_files_find(const char *job_id, char report[PATH_MAX])
{
    unsigned long id = strtoul(job_id, NULL, 10);
    struct jm_queue_entry job;
    const char *directory = "";
    char suffix[32] = "";
    char stem[64];
    long attempt;

    snprintf(stem, sizeof(stem), JM_NAME_PREFIX "%lu", id);
    attempt = latest_attempt(".", stem);
    if (attempt < 0 && id < UINT32_MAX
        && jm_queue_look_up((uint32_t)id, &job) == 1
        && (attempt = latest_attempt(job.work_dir, stem)) >= 0)
        directory = job.work_dir;
    if (attempt > 0)
        snprintf(suffix, sizeof(suffix), JM_ATTEMPT_PREFIX "%ld", attempt);
    snprintf(report, PATH_MAX, "%s%s%s%s" JM_REPORT_SUFFIX, directory,
             *directory ? "/" : "", stem, suffix);
}
