#include "agg/cli/support/job_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/child.h"
#include "common/files.h"
#include "jm/messenger.h"
#include "jm/record.h"

/* What Slurm said last, so that a command asks about its job only once. */
static struct {
    char job_id[24];
    char work_dir[PATH_MAX]; /* empty if Slurm does not know the job */
} known;

int jm_job_files_make_scratch(char directory[PATH_MAX], struct jm_error *error)
{
    const char *base = getenv("TMPDIR");

    if (!base || !*base)
        base = P_tmpdir;
    snprintf(directory, PATH_MAX, "%s/" JM_NAME_PREFIX "XXXXXX", base);
    if (mkdtemp(directory))
        return 0;
    return jm_fail(error,
                   "cannot merge in %s: %s; set TMPDIR to a directory that you "
                   "can write",
                   base, strerror(errno));
}

static int ask_messenger(const char *job_id, const char *directory,
                         struct jm_error *error)
{
    const char *arguments[] = {JM_MESSENGER_PATH, "parts", known.job_id,
                               directory, NULL};
    unsigned long id = strtoul(job_id, NULL, 10);
    char output[PATH_MAX];
    int status;

    snprintf(known.job_id, sizeof(known.job_id), "%lu", id);
    known.work_dir[0] = '\0';
    if (id == 0 || id >= UINT32_MAX)
        return 0;
    status = child_capture(arguments, environ, CHILD_NO_TIMEOUT, output,
                           sizeof(output));
    if (status == MESSENGER_NO_ANSWER)
        memcpy(known.work_dir, output, sizeof(output));
    /* On a machine without Slurm it fails without a word, or is not there. */
    if (status == MESSENGER_FAILED && *output)
        return jm_fail(error, "cannot read the running job %lu: %s", id,
                       output);
    return status == MESSENGER_DONE;
}

int jm_job_files_fetch(const char *job_id, char directory[PATH_MAX],
                       struct jm_error *error)
{
    int found;

    if (jm_job_files_make_scratch(directory, error) < 0)
        return -1;
    found = ask_messenger(job_id, directory, error);
    if (found <= 0)
        files_remove_directory(AT_FDCWD, directory);
    return found;
}

static const char *find_work_dir(const char *job_id)
{
    struct jm_error ignored;

    if (strtoul(job_id, NULL, 10) != strtoul(known.job_id, NULL, 10))
        ask_messenger(job_id, "", &ignored);
    return known.work_dir;
}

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
    const char *directory = "";
    char suffix[32] = "";
    char stem[64];
    long attempt;

    snprintf(stem, sizeof(stem), JM_NAME_PREFIX "%lu", id);
    attempt = latest_attempt(".", stem);
    if (attempt < 0
        && (attempt = latest_attempt(find_work_dir(job_id), stem)) >= 0)
        directory = find_work_dir(job_id);
    if (attempt > 0)
        snprintf(suffix, sizeof(suffix), JM_ATTEMPT_PREFIX "%ld", attempt);
    snprintf(report, PATH_MAX, "%s%s%s%s" JM_REPORT_SUFFIX, directory,
             *directory ? "/" : "", stem, suffix);
}
