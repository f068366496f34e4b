#include "agg/site/archive/filing.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agg/merge/merge.h"
#include "agg/site/archive/placing.h"
#include "agg/site/index/pool.h"

/* In a parts folder. */
#define LOCK_NAME ".lock"
#define REPORT_NAME ".report"
#define FILED_PREFIX ".filed-" /* and the stamp of the parts that were */

struct delivery {
    const struct archive *archive;
    char folder[PATH_MAX];
    size_t part_count;
    char filed_mark[PATH_MAX];
    bool is_filed;
};

struct sweep {
    const struct archive *archive;
    struct dirent **folders;
    int failure_count;
};

static int survey(struct delivery *delivery, const struct archive *archive,
                  const char *name, struct jm_error *error)
{
    const struct dirent *entry;
    struct stat status;
    uint64_t stamp = 0;
    DIR *folder;

    *delivery = (struct delivery){.archive = archive};
    folder = opendir(
        archive_path(archive, delivery->folder, JM_ARCHIVE_INBOX "/%s", name));
    if (!folder)
        return errno == ENOENT ? 0
                               : archive_fail(error, "read", delivery->folder);
    while ((entry = readdir(folder))) {
        if (shelf_is_named(entry->d_name, JM_PART_SUFFIX)
            && fstatat(dirfd(folder), entry->d_name, &status, 0) == 0) {
            delivery->part_count++;
            stamp += (uint64_t)shelf_stamp(&status);
        }
    }
    closedir(folder);
    snprintf(delivery->filed_mark, PATH_MAX, "%s/" FILED_PREFIX "%" PRIx64,
             delivery->folder, stamp);
    delivery->is_filed = stat(delivery->filed_mark, &status) == 0;
    return 0;
}

/* The lock goes last, so that whoever makes a new one finds no parts. */
static void remove_folder(const char *path)
{
    DIR *folder = opendir(path);
    const struct dirent *entry;

    if (!folder)
        return;
    while ((entry = readdir(folder)))
        if (strcmp(entry->d_name, LOCK_NAME) != 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    unlinkat(dirfd(folder), LOCK_NAME, 0);
    closedir(folder);
}

static void pass_warning(const char *text, void *context)
{
    const struct delivery *delivery = context;

    delivery->archive->warn(text);
}

/* Returns 1 if no node's part is outstanding, else 0, or -1. */
static int merge_and_place(struct delivery *delivery, struct jm_error *error)
{
    const char *input = delivery->folder;
    char report[PATH_MAX];
    struct merge_request request = {.inputs = &input,
                                    .input_count = 1,
                                    .output = report,
                                    .warn = pass_warning,
                                    .context = delivery};
    int result;

    snprintf(report, sizeof(report), "%s/" REPORT_NAME, delivery->folder);
    if (merge_parts(&request, error) != MERGE_DONE)
        return -1;
    result = placing_file(delivery->archive, report, error);
    unlink(report);
    /* Without the mark, the next sweep only does the work again. */
    if (result == 0)
        mknod(delivery->filed_mark, S_IFREG | 0600, 0);
    return result;
}

/* Nodes deliver without the lock. */
static bool has_new_parts(const struct delivery *merged, const char *name)
{
    struct jm_error ignored;
    struct delivery now;

    return survey(&now, merged->archive, name, &ignored) < 0
           || strcmp(now.filed_mark, merged->filed_mark) != 0;
}

int filing_add(const struct archive *archive, const char *name,
               struct jm_error *error)
{
    struct delivery delivery;
    char path[PATH_MAX];
    int fd = archive_lock(
        archive_path(archive, path, JM_ARCHIVE_INBOX "/%s/" LOCK_NAME, name),
        false);
    int result;

    if (fd < 0)
        return errno == ENOENT ? 0 : archive_fail(error, "lock", path);
    result = survey(&delivery, archive, name, error);
    if (result == 0 && !delivery.is_filed)
        result = delivery.part_count ? merge_and_place(&delivery, error) : 1;
    if (result == 1 && has_new_parts(&delivery, name))
        result = 0;
    if (result == 1)
        remove_folder(delivery.folder);
    /* NFS keeps a file that is open under another name. */
    close(fd);
    if (result == 1)
        rmdir(delivery.folder);
    return result < 0 ? -1 : 0;
}

static int is_parts_folder(const struct dirent *entry)
{
    return shelf_is_named(entry->d_name, JM_PARTS_SUFFIX);
}

static int list_folders(const struct archive *archive, struct dirent ***folders,
                        struct jm_error *error)
{
    char path[PATH_MAX];
    int count = scandir(archive_path(archive, path, JM_ARCHIVE_INBOX), folders,
                        is_parts_folder, versionsort);

    if (count >= 0)
        return count;
    *folders = NULL;
    if (errno == ENOENT)
        return 0;
    archive_fail(error, "read", path);
    return -1;
}

static void free_folders(struct dirent **folders, int count)
{
    for (int i = 0; i < count; i++)
        free(folders[i]);
    free(folders);
}

/* A folder without parts may be about to get its first, so it is left alone. */
static char *sweep_folder(size_t index, void *context)
{
    const struct sweep *sweep = context;
    const char *name = sweep->folders[index]->d_name;
    struct delivery delivery;
    struct jm_error error;

    if (survey(&delivery, sweep->archive, name, &error) < 0
        || (delivery.part_count > 0 && !delivery.is_filed
            && filing_add(sweep->archive, name, &error) < 0))
        return strdup(error.text);
    return strdup("");
}

static int note_outcome(size_t index, const char *text, void *context)
{
    struct sweep *sweep = context;
    struct jm_error line;

    if (text && !*text)
        return 0;
    jm_fail(&line, "%s is not filed yet: %s", sweep->folders[index]->d_name,
            text ? text : "its merge was killed");
    sweep->archive->warn(line.text);
    sweep->failure_count++;
    return 0;
}

int filing_sweep(const struct archive *archive, struct jm_error *error)
{
    struct sweep sweep = {.archive = archive};
    int count = list_folders(archive, &sweep.folders, error);
    struct progress progress = {.what = "folders of parts"};
    struct pool_work work = {.make = sweep_folder,
                             .take = note_outcome,
                             .context = &sweep,
                             .progress = &progress};
    int result;

    if (count < 0)
        return -1;
    work.count = progress.total = (size_t)count;
    result = pool_run(&work, error);
    progress_end(&progress);
    free_folders(sweep.folders, count);
    return result < 0 ? -1 : sweep.failure_count;
}

int filing_expire(const struct archive *archive, double before_time_s,
                  struct jm_error *error)
{
    struct dirent **folders;
    int count = list_folders(archive, &folders, error);
    int result = count < 0 ? -1 : 0;

    for (int i = 0; i < count && result == 0; i++) {
        struct delivery delivery;
        struct stat status;

        result = survey(&delivery, archive, folders[i]->d_name, error);
        if (result == 0 && (delivery.is_filed || delivery.part_count == 0)
            && stat(delivery.folder, &status) == 0
            && (double)(status.st_mtime + SHELF_DAY_S) < before_time_s) {
            remove_folder(delivery.folder);
            rmdir(delivery.folder);
        }
    }
    free_folders(folders, count);
    return result;
}
