#include "agg/site/index/database.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An index is a cache: with any other version, it is made anew. */
#define SCHEMA_VERSION 4
#define TEXT_OF(number) #number
#define NUMBER_TEXT(number) TEXT_OF(number)
#define BUSY_LIMIT_MS 60000

/* clang-format off */
static const char schema[] =
    "BEGIN;"
    "CREATE TABLE days (path TEXT PRIMARY KEY, stamp INTEGER);"
    "CREATE TABLE jobs (id INTEGER PRIMARY KEY"
        DATABASE_JOB_COLUMNS(DATABASE_NAME) ");"
    "CREATE TABLE nodes (job INTEGER" DATABASE_NODE_COLUMNS(DATABASE_NAME)
        ", PRIMARY KEY (job, node)) WITHOUT ROWID;"
    "CREATE TABLE findings (job INTEGER"
        DATABASE_FINDING_COLUMNS(DATABASE_NAME) ");"
    "CREATE UNIQUE INDEX jobs_by_stem ON jobs (stem);"
    "CREATE INDEX jobs_by_time ON jobs (end_time_s, start_time_s);"
    "CREATE INDEX jobs_by_id ON jobs (job_id);"
    "CREATE INDEX jobs_by_array ON jobs (array_job_id, array_task_id)"
    " WHERE array_job_id IS NOT NULL;"
    "CREATE INDEX findings_by_job ON findings (job);"
    "CREATE TRIGGER forget_job AFTER DELETE ON jobs BEGIN"
    " DELETE FROM nodes WHERE job = old.id;"
    " DELETE FROM findings WHERE job = old.id; END;"
    "PRAGMA user_version = " NUMBER_TEXT(SCHEMA_VERSION) ";"
    "COMMIT";
/* clang-format on */

static int check(struct database *database, int code)
{
    if (code != SQLITE_OK && !database->failed) {
        database->failed = true;
        database->is_unusable = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
        jm_fail(database->error, "cannot use the index %s: %s%s",
                database->path, sqlite3_errmsg(database->handle),
                database->is_unusable ? "; run 'joulemark archive rebuild'"
                                      : "");
    }
    return database->failed ? -1 : 0;
}

int database_run(struct database *database, const char *sql)
{
    if (database->failed)
        return -1;
    return check(database,
                 sqlite3_exec(database->handle, sql, NULL, NULL, NULL));
}

sqlite3_stmt *database_prepare(struct database *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;

    if (!database->failed)
        check(database,
              sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL));
    return statement;
}

bool database_step(struct database *database, sqlite3_stmt *statement)
{
    int code = database->failed ? SQLITE_DONE : sqlite3_step(statement);

    if (code == SQLITE_ROW)
        return true;
    if (code != SQLITE_DONE)
        check(database, code);
    sqlite3_reset(statement);
    return false;
}

double database_number(sqlite3_stmt *statement, int column)
{
    return sqlite3_column_type(statement, column) == SQLITE_NULL
               ? NAN
               : sqlite3_column_double(statement, column);
}

int database_run_with(struct database *database, const char *sql,
                      const char *text)
{
    sqlite3_stmt *statement = database_prepare(database, sql);

    sqlite3_bind_text(statement, 1, text, -1, SQLITE_STATIC);
    database_step(database, statement);
    sqlite3_finalize(statement);
    return database->failed ? -1 : 0;
}

static void bind_numbers(struct database *database, sqlite3_stmt *statement,
                         int index, const json_t *array)
{
    size_t count = json_array_size(array);
    double *numbers = calloc(count + 1, sizeof(*numbers));

    if (!numbers) {
        check(database, SQLITE_NOMEM);
        return;
    }
    for (size_t i = 0; i < count; i++)
        numbers[i] = json_number_value(json_array_get(array, i));
    sqlite3_bind_blob64(statement, index, numbers, count * sizeof(*numbers),
                        free);
}

void database_insert(struct database *database, sqlite3_stmt *statement,
                     const json_t *object)
{
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
        const char *name = sqlite3_bind_parameter_name(statement, i);
        const json_t *value;

        if (name[0] != ':')
            continue;
        value = json_object_get(object, name + 1);
        if (json_is_string(value))
            sqlite3_bind_text(statement, i, json_string_value(value), -1,
                              SQLITE_STATIC);
        else if (json_is_integer(value))
            sqlite3_bind_int64(statement, i, json_integer_value(value));
        else if (json_is_real(value))
            sqlite3_bind_double(statement, i, json_real_value(value));
        else if (json_is_array(value))
            bind_numbers(database, statement, i, value);
        else
            sqlite3_bind_null(statement, i);
    }
    database_step(database, statement);
}

int database_open(struct database *database, const char *path,
                  struct jm_error *error)
{
    sqlite3_stmt *statement;
    int version = -1;

    *database = (struct database){.error = error};
    snprintf(database->path, sizeof(database->path), "%s", path);
    check(database, sqlite3_open_v2(path, &database->handle,
                                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE
                                        | SQLITE_OPEN_NOMUTEX,
                                    NULL));
    if (!database->failed)
        sqlite3_busy_timeout(database->handle, BUSY_LIMIT_MS);
    database_run(database,
                 "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -65536");
    statement = database_prepare(database, "PRAGMA user_version");
    if (database_step(database, statement))
        version = sqlite3_column_int(statement, 0);
    sqlite3_finalize(statement);
    if (version == 0)
        return database_run(database, schema);
    if (!database->failed && version != SCHEMA_VERSION) {
        database->failed = database->is_unusable = true;
        jm_fail(error, "the index %s was made by another release", path);
    }
    return database->failed ? -1 : 0;
}

void database_close(struct database *database)
{
    sqlite3_close(database->handle);
    database->handle = NULL;
}

/* Not sqlite3_serialize(), which releases before 3.36 leave out by default. */
int database_copy(struct database *database, const char *path)
{
    sqlite3_backup *backup = NULL;
    sqlite3 *copy;
    int code = sqlite3_open_v2(path, &copy, SQLITE_OPEN_READWRITE, "unix-none");

    if (code == SQLITE_OK)
        code =
            sqlite3_exec(copy, "PRAGMA journal_mode = OFF", NULL, NULL, NULL);
    if (code == SQLITE_OK)
        backup = sqlite3_backup_init(copy, "main", database->handle, "main");
    if (backup)
        sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    code = sqlite3_errcode(copy);
    if (code != SQLITE_OK)
        jm_fail(database->error, "cannot write %s: %s", path,
                sqlite3_errmsg(copy));
    sqlite3_close(copy);
    return code == SQLITE_OK ? 0 : -1;
}

/* SQLite ignores a journal whose database is gone, but a database that has lost
 * its journal may be half changed.
 */
void database_remove(const char *path)
{
    char journal[PATH_MAX];

    snprintf(journal, sizeof(journal), "%s-journal", path);
    unlink(path);
    unlink(journal);
}
