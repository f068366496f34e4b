#include "agg/site/index/update.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "agg/site/archive/row.h"
#include "agg/site/workers/pool.h"
#include "jm/record.h"

/* A directory that changed this recently may change again without a new time,
 * since its file system's clock is coarse and may differ from ours. Such a day
 * gets no stamp, so that the next run looks at it again.
 */
#define RECENT_S 120
#define NO_STAMP (-1)
#define FAILURE_MARK '!' /* begins a child's text that is not a row */

struct updater {
    struct update *update;
    const struct archive *archive;
    struct database *database;
    sqlite3_stmt *add_job, *add_node, *add_finding;
    struct array unread; /* struct tree_item: the day's reports to open */
};

static int compare_items(const void *left, const void *right)
{
    return strcmp(((const struct tree_item *)left)->stem,
                  ((const struct tree_item *)right)->stem);
}

static void run_out_of_memory(struct updater *updater)
{
    updater->database->failed = true;
    jm_fail(updater->database->error, "not enough memory to update the index");
}

static void add_each(struct updater *updater, sqlite3_stmt *statement,
                     sqlite3_int64 job, const json_t *array)
{
    sqlite3_bind_int64(statement, 1, job);
    for (size_t i = 0; i < json_array_size(array); i++)
        database_insert(updater->database, statement, json_array_get(array, i));
}

/* Takes `row` over. */
static void add_row(struct updater *updater, const struct tree_item *item,
                    json_t *row)
{
    json_t *job = json_object_get(row, "job");
    sqlite3_int64 id;

    if (json_object_set_new(job, "stem", json_string_nocheck(item->stem)) < 0
        || json_object_set_new(job, "stamp", json_integer(item->stamp)) < 0
        || json_object_set_new(job, "has_report",
                               json_integer(item->has_report))
               < 0)
        run_out_of_memory(updater);
    database_insert(updater->database, updater->add_job, job);
    id = sqlite3_last_insert_rowid(updater->database->handle);
    add_each(updater, updater->add_node, id, json_object_get(row, "nodes"));
    add_each(updater, updater->add_finding, id,
             json_object_get(row, "findings"));
    updater->update->added_count++;
    json_decref(row);
}

static void skip(struct updater *updater, const char *cause)
{
    struct jm_error line;

    jm_fail(&line, "a job is skipped: %s", cause);
    updater->archive->warn(line.text);
    updater->update->skipped_count++;
}

static const struct tree_item *unread_item(const struct updater *updater,
                                           size_t index)
{
    return (const struct tree_item *)updater->unread.items + index;
}

static char *read_report(size_t index, void *context)
{
    const struct updater *updater = context;
    struct jm_error error;
    json_t *row =
        row_from_report(updater->archive, unread_item(updater, index), &error);
    char *text;

    if (!row)
        return asprintf(&text, "%c%s", FAILURE_MARK, error.text) < 0 ? NULL
                                                                     : text;
    text = json_dumps(row, JSON_COMPACT);
    json_decref(row);
    return text;
}

static int take_report(size_t index, const char *text, void *context)
{
    struct updater *updater = context;
    const struct tree_item *item = unread_item(updater, index);
    struct jm_error cause;

    if (!text) {
        jm_fail(&cause, "the process for %s/%s" JM_REPORT_SUFFIX " was killed",
                updater->archive->root, item->stem);
        skip(updater, cause.text);
    } else if (text[0] == FAILURE_MARK) {
        skip(updater, text + 1);
    } else {
        add_row(updater, item, json_loads(text, 0, NULL));
    }
    return updater->database->failed ? -1 : 0;
}

static void add_item(struct updater *updater, const struct tree_item *item)
{
    struct jm_error cause;
    json_t *row = NULL;

    if (!item->has_report || updater->update->depth != UPDATE_FROM_REPORTS)
        row = row_stored(updater->archive, item, &cause);
    if (row)
        add_row(updater, item, row_complete(updater->archive, item, row));
    else if (!item->has_report)
        skip(updater, cause.text);
    else if (!array_append(&updater->unread, item, sizeof(*item), 1))
        run_out_of_memory(updater);
}

/* Removes the jobs whose files have changed or gone, and gives the items that
 * are up to date the stamp NO_STAMP, which no file has.
 */
static void compare_day(struct updater *updater, const char *day,
                        struct array *items)
{
    struct database *database = updater->database;
    sqlite3_stmt *known = database_prepare(
        database,
        "SELECT stem, stamp, id FROM jobs WHERE " UPDATE_IN_DAY("?1"));
    sqlite3_stmt *forget =
        database_prepare(database, "DELETE FROM jobs WHERE id = ?1");

    sqlite3_bind_text(known, 1, day, -1, SQLITE_STATIC);
    while (database_step(database, known)) {
        struct tree_item key, *item = NULL;

        snprintf(key.stem, sizeof(key.stem), "%s",
                 sqlite3_column_text(known, 0));
        if (items->count > 0)
            item = bsearch(&key, items->items, items->count, sizeof(key),
                           compare_items);
        if (item && item->stamp == sqlite3_column_int64(known, 1)) {
            item->stamp = NO_STAMP;
        } else {
            sqlite3_bind_int64(forget, 1, sqlite3_column_int64(known, 2));
            database_step(database, forget);
        }
    }
    sqlite3_finalize(forget);
    sqlite3_finalize(known);
}

static void add_items(struct updater *updater, const struct array *items)
{
    const struct tree_item *all = items->items;
    struct progress progress = {.what = "reports of one day"};
    struct pool_work work = {.make = read_report,
                             .take = take_report,
                             .context = updater,
                             .progress = &progress};

    /* A report that is pruned during the listing shows up twice. */
    for (size_t i = 0; i < items->count && !updater->database->failed; i++)
        if (all[i].stamp != NO_STAMP
            && (i == 0 || compare_items(&all[i - 1], &all[i]) != 0))
            add_item(updater, &all[i]);
    work.count = progress.total = updater->unread.count;
    if (!updater->database->failed
        && pool_run(&work, updater->database->error) < 0)
        updater->database->failed = true;
    progress_end(&progress);
    array_release(&updater->unread);
}

static int64_t stamp_of_day(const struct tree_day *day)
{
    if (day->changed.tv_sec + RECENT_S > time(NULL))
        return NO_STAMP;
    return tree_stamp(&(struct stat){.st_mtim = day->changed});
}

/* A day with a damaged file gets no stamp, so that each run names the file. */
static void update_day(struct updater *updater, const struct tree_day *day,
                       int64_t stamp)
{
    struct database *database = updater->database;
    size_t skipped_before = updater->update->skipped_count;
    struct array items = {0};
    sqlite3_stmt *note;

    if (tree_list_day(updater->archive, day->path, &items, database->error) < 0)
        database->failed = true;
    array_sort(&items, sizeof(struct tree_item), compare_items);
    database_run(database, "BEGIN");
    compare_day(updater, day->path, &items);
    add_items(updater, &items);
    note = database_prepare(
        database, "REPLACE INTO days SELECT ?1, ?2 WHERE NOT EXISTS "
                  "(SELECT 1 FROM days WHERE path = ?1 AND stamp = ?2)");
    sqlite3_bind_text(note, 1, day->path, -1, SQLITE_STATIC);
    sqlite3_bind_int64(
        note, 2,
        updater->update->skipped_count > skipped_before ? NO_STAMP : stamp);
    database_step(database, note);
    sqlite3_finalize(note);
    database_run(database, "COMMIT");
    array_release(&items);
}

static bool is_wanted(const struct update *update, const struct tree_day *day)
{
    long long number = (long long)(day->start_time_s / ARCHIVE_DAY_S);
    /* A job is stored after its end, though perhaps under an earlier day. */
    double latest_s = day->start_time_s > (double)day->changed.tv_sec
                          ? day->start_time_s
                          : (double)day->changed.tv_sec;

    if (latest_s + 2 * ARCHIVE_DAY_S < update->from_time_s)
        return false;
    return update->shard_count == 0
           || llabs(number) % update->shard_count == update->shard;
}

static void update_days(struct updater *updater, const struct array *days)
{
    struct database *database = updater->database;
    struct progress progress = {.what = "days indexed", .total = days->count};
    sqlite3_stmt *see =
        database_prepare(database, "INSERT INTO seen_days VALUES (?1)");
    sqlite3_stmt *is_known = database_prepare(
        database, "SELECT 1 FROM days WHERE path = ?1 AND stamp = ?2");

    for (; progress.done < days->count && !database->failed; progress.done++) {
        const struct tree_day *day =
            (const struct tree_day *)days->items + progress.done;
        int64_t stamp = stamp_of_day(day);
        bool is_current;

        sqlite3_bind_text(see, 1, day->path, -1, SQLITE_STATIC);
        database_step(database, see);
        sqlite3_bind_text(is_known, 1, day->path, -1, SQLITE_STATIC);
        sqlite3_bind_int64(is_known, 2, stamp);
        is_current = updater->update->depth == UPDATE_CHANGED_DAYS
                     && stamp != NO_STAMP && database_step(database, is_known);
        sqlite3_reset(is_known);
        if (!is_current && is_wanted(updater->update, day))
            update_day(updater, day, stamp);
        progress_show(&progress, 1);
    }
    progress_end(&progress);
    sqlite3_finalize(is_known);
    sqlite3_finalize(see);
}

/* clang-format off */
static const char add_job_sql[] =
    "INSERT INTO jobs VALUES (NULL"
    DATABASE_JOB_COLUMNS(DATABASE_PARAMETER) ")";
static const char add_node_sql[] =
    "INSERT OR IGNORE INTO nodes VALUES (?1"
    DATABASE_NODE_COLUMNS(DATABASE_PARAMETER) ")";
static const char add_finding_sql[] =
    "INSERT INTO findings VALUES (?1"
    DATABASE_FINDING_COLUMNS(DATABASE_PARAMETER) ")";
static const char forget_unseen_sql[] =
    "BEGIN;"
    "DELETE FROM jobs WHERE id IN (SELECT id FROM days CROSS JOIN jobs ON "
        UPDATE_IN_DAY("path") " WHERE path NOT IN seen_days);"
    "DELETE FROM days WHERE path NOT IN seen_days;"
    "DROP TABLE seen_days;"
    "COMMIT";
/* clang-format on */

int update_run(struct update *update, const struct archive *archive,
               struct database *database)
{
    struct updater updater = {
        .update = update, .archive = archive, .database = database};
    struct array days = {0};

    if (database_run(database, "CREATE TEMP TABLE seen_days (path TEXT)") == 0
        && tree_list_days(archive, &days, database->error) < 0)
        database->failed = true;
    updater.add_job = database_prepare(database, add_job_sql);
    updater.add_node = database_prepare(database, add_node_sql);
    updater.add_finding = database_prepare(database, add_finding_sql);
    update_days(&updater, &days);
    sqlite3_finalize(updater.add_finding);
    sqlite3_finalize(updater.add_node);
    sqlite3_finalize(updater.add_job);
    array_release(&days);
    return database_run(database, forget_unseen_sql);
}
