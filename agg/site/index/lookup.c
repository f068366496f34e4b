#include "agg/site/index/lookup.h"

#include <math.h>

#include "agg/site/index/index.h"

/* Returns an errno, or 0. */
static int find(const struct archive *archive, long long job_id,
                char path[PATH_MAX], struct jm_error *error)
{
    sqlite3_stmt *statement;
    struct index index;
    int cause = 0;

    if (index_open(&index, archive, INDEX_AS_IT_IS, -INFINITY, error) < 0)
        return EIO;
    statement = database_prepare(&index.database,
                                 "SELECT stem, has_report FROM jobs WHERE "
                                 "job_id = ?1 ORDER BY end_time_s DESC");
    sqlite3_bind_int64(statement, 1, job_id);
    if (!database_step(&index.database, statement)) {
        cause = index.database.failed ? EIO : ENOENT;
    } else if (sqlite3_column_int(statement, 1)) {
        archive_path(archive, path, "%s" JM_REPORT_SUFFIX,
                     sqlite3_column_text(statement, 0));
    } else {
        jm_fail(error,
                "the report of job %lld was pruned from the archive; "
                "'joulemark acct -j %lld' still has its totals",
                job_id, job_id);
        cause = EIO;
    }
    sqlite3_finalize(statement);
    index_close(&index);
    return cause;
}

int lookup_report(long long job_id, char path[PATH_MAX],
                  void (*warn)(const char *text), struct jm_error *error)
{
    struct archive archive;
    int cause;

    if (archive_open(&archive, NULL, warn, error) < 0) {
        errno = errno == ENOTSUP ? ENOTSUP : EIO;
        return -1;
    }
    cause = find(&archive, job_id, path, error);
    archive_close(&archive);
    errno = cause;
    return cause ? -1 : 0;
}
