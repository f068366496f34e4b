#include "agg/site/archive/ingest.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agg/merge/merge.h"
#include "agg/site/archive/row.h"
#include "agg/site/archive/sandbox.h"
#include "agg/site/archive/store.h"
#include "agg/site/workers/pool.h"

/* In a parts directory. */
#define LOCK_NAME ".lock"
#define REPORT_NAME ".report"
/* A job that still lacks nodes keeps its parts, so that a late one can be
 * merged with them. A marker file, named after the sum of their stamps, says
 * that just these parts are in the archive already.
 */
#define MARKER_PREFIX ".filed-"
/* Findings take 400 bytes for each rank, and ingest runs on a node that is soon
 * another job's. The index works out those of a larger job.
 */
#define FINDINGS_RANKS_MAX 200000

struct inbox_job {
    const struct archive *archive;
    char directory[PATH_MAX];
    size_t part_count;
    char marker[PATH_MAX];
    bool is_ingested;
};

struct inbox {
    const struct archive *archive;
    struct dirent **directories;
    int failure_count;
};

static int scan_job(struct inbox_job *job, const struct archive *archive,
                    const char *name, struct jm_error *error)
{
    const struct dirent *entry;
    struct stat status;
    uint64_t stamp = 0;
    DIR *directory;

    *job = (struct inbox_job){.archive = archive};
    directory = opendir(
        archive_path(archive, job->directory, JM_ARCHIVE_INBOX "/%s", name));
    if (!directory)
        return errno == ENOENT ? 0
                               : archive_fail(error, "read", job->directory);
    while ((entry = readdir(directory))) {
        if (tree_has_suffix(entry->d_name, JM_PART_SUFFIX)
            && fstatat(dirfd(directory), entry->d_name, &status, 0) == 0) {
            job->part_count++;
            stamp += (uint64_t)tree_stamp(&status);
        }
    }
    closedir(directory);
    snprintf(job->marker, PATH_MAX, "%s/" MARKER_PREFIX "%" PRIx64,
             job->directory, stamp);
    job->is_ingested = stat(job->marker, &status) == 0;
    return 0;
}

/* The lock goes last, so that whoever makes a new one finds no parts. */
static void remove_directory(const char *path)
{
    DIR *directory = opendir(path);
    const struct dirent *entry;

    if (!directory)
        return;
    while ((entry = readdir(directory)))
        if (strcmp(entry->d_name, LOCK_NAME) != 0)
            unlinkat(dirfd(directory), entry->d_name, 0);
    unlinkat(dirfd(directory), LOCK_NAME, 0);
    closedir(directory);
}

static void pass_warning(const char *text, void *context)
{
    const struct archive *archive = context;

    archive->warn(text);
}

/* Runs in the sandbox. Returns the new report's accounting row. */
static json_t *merge_job(const struct sandbox_task *task,
                         struct jm_error *error)
{
    struct merge_request request = {.inputs = &task->input,
                                    .input_count = 1,
                                    .output = task->output,
                                    .warn = pass_warning,
                                    .context = (void *)task->archive};

    if (merge_parts(&request, error) != MERGE_DONE)
        return NULL;
    return row_parse_report(task->output, FINDINGS_RANKS_MAX, error);
}

/* Returns 1 if the archive now has all the job's nodes, else 0, or -1. */
static int merge_and_store(struct inbox_job *job, struct jm_error *error)
{
    char report[PATH_MAX];
    struct sandbox_task task = {.archive = job->archive,
                                .input = job->directory,
                                .output = report,
                                .run = merge_job};
    json_t *row;
    int result;

    snprintf(report, sizeof(report), "%s/" REPORT_NAME, job->directory);
    row = sandbox_run(&task, error);
    result = row ? store_report(job->archive, report, row, error) : -1;
    json_decref(row);
    unlink(report);
    /* If the marker cannot be made, the next run only does the work again. */
    if (result == 0)
        mknod(job->marker, S_IFREG | 0600, 0);
    return result;
}

/* Nodes deliver without the lock. */
static bool has_new_parts(const struct inbox_job *merged, const char *name)
{
    struct jm_error ignored;
    struct inbox_job now;

    return scan_job(&now, merged->archive, name, &ignored) < 0
           || strcmp(now.marker, merged->marker) != 0;
}

int ingest_job(const struct archive *archive, const char *name,
               struct jm_error *error)
{
    struct inbox_job job;
    char path[PATH_MAX];
    int fd = archive_lock(
        archive_path(archive, path, JM_ARCHIVE_INBOX "/%s/" LOCK_NAME, name),
        false);
    int result;

    if (fd < 0)
        return errno == ENOENT ? 0 : archive_fail(error, "lock", path);
    result = scan_job(&job, archive, name, error);
    if (result == 0 && !job.is_ingested)
        result = job.part_count ? merge_and_store(&job, error) : 1;
    if (result == 1 && has_new_parts(&job, name))
        result = 0;
    if (result == 1)
        remove_directory(job.directory);
    /* NFS keeps a file that is open under another name. */
    close(fd);
    if (result == 1)
        rmdir(job.directory);
    return result < 0 ? -1 : 0;
}

static int is_parts_directory(const struct dirent *entry)
{
    return tree_has_suffix(entry->d_name, JM_PARTS_SUFFIX);
}

static int list_directories(const struct archive *archive,
                            struct dirent ***directories,
                            struct jm_error *error)
{
    char path[PATH_MAX];
    int count = scandir(archive_path(archive, path, JM_ARCHIVE_INBOX),
                        directories, is_parts_directory, versionsort);

    if (count >= 0)
        return count;
    *directories = NULL;
    if (errno == ENOENT)
        return 0;
    archive_fail(error, "read", path);
    return -1;
}

static void free_directories(struct dirent **directories, int count)
{
    for (int i = 0; i < count; i++)
        free(directories[i]);
    free(directories);
}

/* A directory without parts may be about to get its first, so it is left alone.
 */
static char *ingest_directory(size_t index, void *context)
{
    const struct inbox *inbox = context;
    const char *name = inbox->directories[index]->d_name;
    struct inbox_job job;
    struct jm_error error;

    if (scan_job(&job, inbox->archive, name, &error) < 0
        || (job.part_count > 0 && !job.is_ingested
            && ingest_job(inbox->archive, name, &error) < 0))
        return strdup(error.text);
    return strdup("");
}

static int note_outcome(size_t index, const char *text, void *context)
{
    struct inbox *inbox = context;
    struct jm_error line;

    if (text && !*text)
        return 0;
    jm_fail(&line, "%s is not in the archive yet: %s",
            inbox->directories[index]->d_name,
            text ? text : "its merge was killed");
    inbox->archive->warn(line.text);
    inbox->failure_count++;
    return 0;
}

int ingest_all(const struct archive *archive, struct jm_error *error)
{
    struct inbox inbox = {.archive = archive};
    int count = list_directories(archive, &inbox.directories, error);
    struct progress progress = {.what = "directories of parts"};
    struct pool_work work = {.make = ingest_directory,
                             .take = note_outcome,
                             .context = &inbox,
                             .progress = &progress};
    int result;

    if (count < 0)
        return -1;
    sandbox_remove_stale(archive);
    work.count = progress.total = (size_t)count;
    result = pool_run(&work, error);
    progress_end(&progress);
    free_directories(inbox.directories, count);
    return result < 0 ? -1 : inbox.failure_count;
}

int ingest_expire(const struct archive *archive, double before_time_s,
                  struct jm_error *error)
{
    struct dirent **directories;
    int count = list_directories(archive, &directories, error);
    int result = count < 0 ? -1 : 0;

    for (int i = 0; i < count && result == 0; i++) {
        struct inbox_job job;
        struct stat status;

        result = scan_job(&job, archive, directories[i]->d_name, error);
        if (result == 0 && (job.is_ingested || job.part_count == 0)
            && stat(job.directory, &status) == 0
            && (double)(status.st_mtime + ARCHIVE_DAY_S) < before_time_s) {
            remove_directory(job.directory);
            rmdir(job.directory);
        }
    }
    free_directories(directories, count);
    return result;
}
