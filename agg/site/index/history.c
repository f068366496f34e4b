#include "agg/site/index/history.h"

#include <math.h>
#include <string.h>

#include "agg/analysis/highlights.h"
#include "agg/site/index/index.h"

#define DAY_S 86400.0

static const char select_runs[] =
    "WITH alike AS (SELECT * FROM jobs WHERE uid = ?1"
    " AND ifnull(cluster, '') = ?2 AND application = ?3 AND nodes = ?4"
    " AND (cpus = ?5 OR ?5 = 0) AND state = 'COMPLETED' AND complete"
    " AND job_id != ?6 AND end_time_s BETWEEN ?7 AND ?8)"
    " SELECT elapsed_s, memory_peak_bytes, has_report, stem FROM"
    " (SELECT * FROM alike WHERE job_name = ?9"
    " OR NOT EXISTS (SELECT 1 FROM alike WHERE job_name = ?9)"
    " ORDER BY end_time_s DESC LIMIT ?10) ORDER BY elapsed_s";
/* The parameters of select_runs, for the job whose report is ?1. */
static const char select_job[] =
    "SELECT uid, ifnull(cluster, ''), application, nodes, ifnull(cpus, 0),"
    " job_id, start_time_s - ?2, end_time_s, job_name FROM jobs"
    " WHERE stem = ?1";

static double first_time_s(const struct report_job *job)
{
    return job->start_time_s - HISTORY_DAYS * DAY_S;
}

static void bind_source(sqlite3_stmt *runs, const struct jm_source *source)
{
    const struct report_job *job = source->job;
    char application[NAME_MAX + 1];
    int next = 1;

    highlight_application(source, application);
    sqlite3_bind_int64(runs, next++, job->uid);
    sqlite3_bind_text(runs, next++, job->cluster, -1, SQLITE_STATIC);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant */
    sqlite3_bind_text(runs, next++, application, -1, SQLITE_TRANSIENT);
    sqlite3_bind_int(runs, next++, job->node_count);
    sqlite3_bind_int64(runs, next++, highlight_allocated_cpus(source));
    sqlite3_bind_int64(runs, next++, job->job_id);
    sqlite3_bind_double(runs, next++, first_time_s(job));
    sqlite3_bind_double(runs, next++, job->end_time_s);
    sqlite3_bind_text(runs, next, job->name, -1, SQLITE_STATIC);
}

static void bind_archived(sqlite3_stmt *runs, const struct archive *archive,
                          struct database *database, const char *path)
{
    sqlite3_stmt *job = database_prepare(database, select_job);
    const char *stem = path + strnlen(path, strlen(archive->root) + 1);

    sqlite3_bind_text(job, 1, stem,
                      (int)(strlen(stem) - strlen(JM_REPORT_SUFFIX)),
                      SQLITE_STATIC);
    sqlite3_bind_double(job, 2, HISTORY_DAYS * DAY_S);
    if (database_step(database, job))
        for (int i = 0; i < sqlite3_column_count(job); i++)
            sqlite3_bind_value(runs, i + 1, sqlite3_column_value(job, i));
    sqlite3_finalize(job);
}

static void read_runs(const struct archive *archive, struct database *database,
                      sqlite3_stmt *runs, struct history *history)
{
    struct jm_earlier_runs *most = &history->most;
    size_t report_count = 0, position = 0;

    while (database_step(database, runs)) {
        most->count++;
        most->elapsed_s = fmax(most->elapsed_s, database_number(runs, 0));
        most->memory_bytes = fmax(most->memory_bytes, database_number(runs, 1));
        history->least_elapsed_s =
            fmin(history->least_elapsed_s, database_number(runs, 0));
        report_count += sqlite3_column_int(runs, 2) != 0;
    }
    while (database_step(database, runs))
        if (sqlite3_column_int(runs, 2) && position++ == (report_count - 1) / 2)
            archive_path(archive, history->usual_path, "%s" JM_REPORT_SUFFIX,
                         sqlite3_column_text(runs, 3));
}

/* The job is `source`, or else the archive's report at `path`. */
static int search(const struct archive *archive, const struct jm_source *source,
                  const char *path, struct history *history,
                  struct jm_error *error)
{
    struct index index;
    sqlite3_stmt *runs;
    bool failed;

    if (index_open(&index, archive, INDEX_AS_IT_IS,
                   source ? first_time_s(source->job) : -INFINITY, error)
        < 0)
        return -1;
    runs = database_prepare(&index.database, select_runs);
    if (source)
        bind_source(runs, source);
    else
        bind_archived(runs, archive, &index.database, path);
    sqlite3_bind_int(runs, sqlite3_bind_parameter_count(runs),
                     HISTORY_RUNS_MAX);
    read_runs(archive, &index.database, runs, history);
    sqlite3_finalize(runs);
    failed = index.database.failed;
    index_close(&index);
    return failed ? -1 : 0;
}

static int open_and_search(const struct jm_source *source, const char *path,
                           void (*warn)(const char *text),
                           struct history *history, struct jm_error *error)
{
    struct archive archive;
    int result;

    *history = (struct history){{0, NAN, NAN}, NAN, ""};
    if (archive_open(&archive, NULL, warn, error) < 0)
        return -1;
    result = search(&archive, source, path, history, error);
    archive_close(&archive);
    errno = EIO;
    return result;
}

int history_find(const struct jm_source *source, void (*warn)(const char *text),
                 struct history *history, struct jm_error *error)
{
    return open_and_search(source, NULL, warn, history, error);
}

int history_find_archived(const char *path, void (*warn)(const char *text),
                          struct history *history, struct jm_error *error)
{
    return open_and_search(NULL, path, warn, history, error);
}

static void ignore(const char *warning)
{
    (void)warning;
}

void history_attach(struct jm_source *source)
{
    const struct report_job *job = source->job;
    struct history history;
    struct jm_error error;

    if (job->job_id >= 0 && isfinite(job->start_time_s)
        && (job->ending.state == REPORT_STATE_COMPLETED
            || job->ending.state == REPORT_STATE_TIMEOUT)
        && history_find(source, ignore, &history, &error) == 0)
        source->earlier = history.most;
}
