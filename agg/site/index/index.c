#include "agg/site/index/index.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agg/site/archive/ingest.h"
#include "agg/site/archive/tree.h"
#include "agg/site/workers/progress.h"
#include "common/temp_file.h"

#define INDEX_FILE ARCHIVE_INDEX "/index.sqlite"
#define LOCK_FILE ARCHIVE_INDEX "/lock"
#define SHARD_SUFFIX ".shard"

/* A shard's days replace the index's, with their stamps: the update that
 * follows fixes what has changed since.
 */
/* clang-format off */
static const char take_shard_sql[] =
    "BEGIN;"
    "DELETE FROM main.jobs WHERE id IN (SELECT id FROM shard.days"
        " CROSS JOIN main.jobs ON " UPDATE_IN_DAY("path") ");"
    "REPLACE INTO main.days SELECT * FROM shard.days;"
    "CREATE TEMP TABLE shift AS SELECT ifnull(max(id), 0) amount FROM main.jobs;"
    "INSERT INTO main.jobs SELECT id + amount"
        DATABASE_JOB_COLUMNS(DATABASE_NAME) " FROM shift, shard.jobs;"
    "INSERT INTO main.nodes SELECT job + amount"
        DATABASE_NODE_COLUMNS(DATABASE_NAME) " FROM shift, shard.nodes;"
    "INSERT INTO main.findings SELECT job + amount"
        DATABASE_FINDING_COLUMNS(DATABASE_NAME) " FROM shift, shard.findings;"
    "DROP TABLE shift;"
    "COMMIT;"
    "DETACH shard";
/* clang-format on */

static int is_shard(const struct dirent *entry)
{
    return tree_has_suffix(entry->d_name, SHARD_SUFFIX);
}

static void take_shard(struct index *index, const struct archive *archive,
                       const char *path)
{
    struct database shard;
    struct jm_error cause;
    int result = database_open(&shard, path, &cause);

    database_close(&shard);
    if (result < 0) {
        archive->warn(cause.text);
    } else {
        database_run_with(&index->database, "ATTACH ?1 AS shard", path);
        index->shard_count +=
            database_run(&index->database, take_shard_sql) == 0;
    }
    if (!index->database.failed || index->database.is_unusable)
        database_remove(path);
}

static void take_shards(struct index *index, const struct archive *archive)
{
    struct progress progress = {.what = "shards combined"};
    struct dirent **names = NULL;
    char path[PATH_MAX];
    int count = scandir(archive_path(archive, path, ARCHIVE_INDEX), &names,
                        is_shard, versionsort);

    for (int i = 0; i < count; i++) {
        archive_path(archive, path, ARCHIVE_INDEX "/%s", names[i]->d_name);
        if (!index->database.failed)
            take_shard(index, archive, path);
        free(names[i]);
        progress.total = (size_t)count;
        progress_show(&progress, (size_t)i + 1);
    }
    progress_end(&progress);
    free(names);
}

static int open_shared(struct index *index, const struct archive *archive,
                       enum index_start start, struct jm_error *error)
{
    char path[PATH_MAX];

    archive_path(archive, path, INDEX_FILE);
    index->update = (struct update){
        .depth = start == INDEX_REBUILT   ? UPDATE_FROM_REPORTS
                 : start == INDEX_CHECKED ? UPDATE_CHANGED_FILES
                                          : UPDATE_CHANGED_DAYS};
    if (start == INDEX_REBUILT || index->database.is_unusable)
        database_remove(path);
    if (database_open(&index->database, path, error) == 0
        && start == INDEX_WITH_SHARDS)
        take_shards(index, archive);
    return update_run(&index->update, archive, &index->database);
}

static int make_index_directory(const struct archive *archive,
                                struct jm_error *error)
{
    char path[PATH_MAX];

    return archive_make_directory(archive_path(archive, path, ARCHIVE_INDEX),
                                  0700, error);
}

static int open_as_owner(struct index *index, const struct archive *archive,
                         enum index_start start, struct jm_error *error)
{
    int unfiled_count = ingest_all(archive, error);
    char path[PATH_MAX];
    int result;

    if (unfiled_count < 0 || make_index_directory(archive, error) < 0)
        return -1;
    index->lock_fd = archive_lock(archive_path(archive, path, LOCK_FILE), true);
    if (index->lock_fd < 0)
        return jm_fail(error,
                       "cannot lock %s: %s; the index needs a mount that is "
                       "writable and has locks",
                       path, strerror(errno));
    result = open_shared(index, archive, start, error);
    if (result < 0 && index->database.is_unusable) {
        database_close(&index->database);
        result = open_shared(index, archive, start, error);
    }
    index->update.skipped_count += (size_t)unfiled_count;
    return result;
}

int index_open(struct index *index, const struct archive *archive,
               enum index_start start, double from_time_s,
               struct jm_error *error)
{
    int result;

    *index = (struct index){.lock_fd = -1};
    if (archive->is_owner) {
        result = open_as_owner(index, archive, start, error);
    } else {
        index->update.from_time_s = from_time_s;
        database_open(&index->database, DATABASE_IN_MEMORY, error);
        result = update_run(&index->update, archive, &index->database);
    }
    if (result < 0)
        index_close(index);
    return result;
}

void index_close(struct index *index)
{
    database_close(&index->database);
    if (index->lock_fd < 0)
        return;
    /* Damage that only a query found: the next command starts afresh. */
    if (index->database.is_unusable)
        database_remove(index->database.path);
    close(index->lock_fd);
}

static int save_shard(struct database *database, const char *path)
{
    struct temp_file temp;

    if (temp_file_create(&temp, path) < 0)
        return archive_fail(database->error, "write", path);
    if (database_copy(database, temp.path) < 0) {
        temp_file_discard(&temp);
        return -1;
    }
    return temp_file_commit(&temp, path) < 0
               ? archive_fail(database->error, "write", path)
               : 0;
}

/* Made in memory: it is then whole or absent, and needs no locks on a node. */
int index_write_shard(const struct archive *archive, struct update *update,
                      struct jm_error *error)
{
    struct database database;
    char path[PATH_MAX];
    int result = -1;

    archive_path(archive, path, ARCHIVE_INDEX "/%u-of-%u" SHARD_SUFFIX,
                 update->shard + 1, update->shard_count);
    database_open(&database, DATABASE_IN_MEMORY, error);
    if (update_run(update, archive, &database) == 0
        && make_index_directory(archive, error) == 0)
        result = save_shard(&database, path);
    database_close(&database);
    return result;
}
