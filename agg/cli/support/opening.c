#include "agg/cli/support/opening.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agg/cli/support/command.h"
#include "agg/cli/support/job_files.h"
#include "agg/cli/support/job_id.h"
#include "agg/cli/support/operand.h"
#include "agg/site/index/lookup.h"
#include "common/files.h"

static enum merge_result merge_into(const char *parts, const char *output,
                                    struct jm_error *error)
{
    struct merge_request request = {.inputs = &parts,
                                    .input_count = 1,
                                    .output = output,
                                    .keeps_nodes = true};

    return jm_merge(request, false, error);
}

/* Removes the scratch directory. The open report keeps its contents. */
static struct report *merge_in_scratch(const char *parts, const char *directory,
                                       struct jm_error *error)
{
    struct report *report = NULL;
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/report" JM_REPORT_SUFFIX, directory);
    if (merge_into(parts, path, error) == MERGE_DONE)
        report = report_open(path, error);
    files_remove_directory(AT_FDCWD, directory);
    return report;
}

static struct report *open_temporary(const char *parts, struct jm_error *error)
{
    char directory[PATH_MAX];

    return jm_job_files_make_scratch(directory, error) < 0
               ? NULL
               : merge_in_scratch(parts, directory, error);
}

/* NULL if the job is not running. A failure is only a warning, since the job
 * may have a report already.
 */
static struct report *open_running(const char *job_id)
{
    struct report *report = NULL;
    char directory[PATH_MAX];
    struct jm_error error;
    int found = jm_job_files_fetch(job_id, directory, &error);

    if (found > 0)
        report = merge_in_scratch(directory, directory, &error);
    if (found != 0 && !report)
        jm_command_say("warning: %s", error.text);
    return report;
}

/* A tie counts as newer: some file systems keep whole seconds only. */
static bool is_newer(struct timespec time, struct timespec other)
{
    return time.tv_sec != other.tv_sec ? time.tv_sec > other.tv_sec
                                       : time.tv_nsec >= other.tv_nsec;
}

static bool has_newer_part(const char *parts, struct timespec report_time)
{
    DIR *directory = opendir(parts);
    const struct dirent *entry;
    bool found = false;

    if (!directory)
        return false;
    while (!found && (entry = readdir(directory))) {
        struct stat status;

        found = jm_operand_is_part(entry->d_name)
                && fstatat(dirfd(directory), entry->d_name, &status, 0) == 0
                && is_newer(status.st_mtim, report_time);
    }
    closedir(directory);
    return found;
}

/* Looking at someone else's job, even as root, leaves their files alone. */
static bool is_ours(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && status.st_uid == geteuid();
}

static struct report *merge_and_open(const struct jm_operand *operand,
                                     struct jm_error *error)
{
    enum merge_result result = MERGE_CANNOT_WRITE;

    if (is_ours(operand->parts))
        result = merge_into(operand->parts, operand->report, error);
    if (result == MERGE_CANNOT_WRITE)
        return open_temporary(operand->parts, error);
    return result == MERGE_FAILED ? NULL : report_open(operand->report, error);
}

static void find_archived(const char *job_id, const struct jm_operand *operand,
                          char path[PATH_MAX], struct jm_error *error)
{
    int result =
        lookup_report(strtoll(job_id, NULL, 10), path, jm_command_warn, error);

    if (result < 0 && (errno == ENOENT || errno == ENOTSUP))
        jm_fail(
            error,
            "neither %s nor %s is in this directory%s; go to the job's working "
            "directory, or name its report",
            operand->report, operand->parts,
            errno == ENOENT ? ", and the archive shows you no such job" : "");
}

static struct report *open_unmerged(const char *text,
                                    const struct jm_operand *operand,
                                    char archived[PATH_MAX],
                                    struct jm_error *error)
{
    int cause = errno;

    if (access(operand->parts, F_OK) == 0)
        return merge_and_open(operand, error);
    if (operand->is_job_id && cause == ENOENT)
        find_archived(text, operand, archived, error);
    else
        jm_fail(error,
                "cannot open %s: %s; name a report, a parts directory or a job "
                "id",
                text, strerror(cause));
    return NULL;
}

/* Returns NULL also if it has filled in `archived`. */
static struct report *open_resolved(const char *text, char archived[PATH_MAX],
                                    struct jm_error *error)
{
    struct jm_operand operand;
    struct stat status;
    struct report *running =
        jm_operand_is_job_id(text) ? open_running(text) : NULL;

    if (running)
        return running;
    if (jm_operand_parse(text, &operand, error) < 0)
        return NULL;
    /* One node's part must not replace the whole job's report. */
    if (jm_operand_is_part(operand.parts))
        return open_temporary(operand.parts, error);
    if (stat(operand.report, &status) < 0)
        return open_unmerged(text, &operand, archived, error);
    if (has_newer_part(operand.parts, status.st_mtim)) {
        struct report *report = merge_and_open(&operand, error);

        if (report)
            return report;
        jm_command_say("%s may be out of date: %s", operand.report,
                       error->text);
    }
    return report_open(operand.report, error);
}

int jm_operand_find(const char *text, struct sandbox_report *found,
                    struct jm_error *error)
{
    char plain[JM_JOB_ID_BYTES];

    *found = (struct sandbox_report){0};
    text = jm_job_id_resolve(text, plain, error);
    if (text)
        found->report = open_resolved(text, found->path, error);
    return found->report || *found->path ? 0 : -1;
}

int jm_operand_open_found(struct sandbox_report *found, size_t count,
                          struct jm_error *error)
{
    struct archive archive;
    bool has_archived = false;
    int result;

    for (size_t i = 0; i < count; i++)
        has_archived |= *found[i].path != '\0';
    if (!has_archived)
        return 0;
    if (archive_open(&archive, NULL, jm_command_warn, error) < 0)
        return -1;
    result = sandbox_open_reports(&archive, found, count, error);
    archive_close(&archive);
    return result;
}

struct report *jm_operand_open(const char *text, struct jm_error *error)
{
    struct sandbox_report found;

    if (jm_operand_find(text, &found, error) < 0
        || jm_operand_open_found(&found, 1, error) < 0)
        return NULL;
    return found.report;
}
