#include "agg/site/slurm/writeback.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "agg/site/slurm/records.h"
#include "agg/site/slurm/tool.h"

/* The first release whose sacctmgr can set a job's TRES, as 100 * year + month.
 */
#define TRES_RELEASE 2511
#define COMMENT_PREFIX "joulemark:energy_j="
#define NAME_CHARACTERS                                                        \
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-."

enum {
    COLUMN_CLUSTER,
    COLUMN_JOB,
    COLUMN_IS_REACHABLE,
    COLUMN_STORED_J,
    COLUMN_COMMENT,
    COLUMN_JOULES,
    COLUMN_IS_WHOLE,
};

/* Given a job's id, sacctmgr changes its last record, and all that ended by
 * resizing. So the last attempt gets the energy of all attempts, and a resized
 * job is left out. A heterogeneous job's energy goes to its first component.
 */
/* clang-format off */
#define EARLIER_ATTEMPTS(sql) \
    "(SELECT " sql " FROM jobs e WHERE e.job_id = j.job_id AND e.cluster = j.cluster" \
    " AND e.uid = j.uid AND e.restart_count < j.restart_count AND e.end_time_s < j.end_time_s)"
static const char plan_sql[] =
    "SELECT s.cluster, s.job,"
    " s.state != 'REQUEUED' AND NOT EXISTS (SELECT 1 FROM slurm_jobs o"
    " WHERE o.job_id = s.job_id AND o.cluster = s.cluster"
    " AND (o.start_time_s > s.start_time_s OR o.state = 'RESIZING')),"
    " s.energy_j, s.comment,"
    " round(sum(j.energy_j) + " EARLIER_ATTEMPTS("total(e.energy_j)") "),"
    " min(j.energy_j IS NOT NULL AND NOT j.energy_partial)"
    " AND " EARLIER_ATTEMPTS("total(e.energy_j IS NULL OR e.energy_partial)") " = 0"
    " FROM picked j LEFT JOIN slurm_jobs s ON " RECORDS_SAME_RUN
    " AND s.job_id = s.report_id AND s.state != 'RESIZING'"
    " AND s.end_time_s IS NOT NULL"
    " GROUP BY ifnull(s.rowid, -j.id) ORDER BY s.start_time_s, s.job_id";
/* clang-format on */

static int find_field(struct writeback *writeback, struct jm_error *error)
{
    static const char *const arguments[] = {"sacctmgr", "--version", NULL};
    FILE *output = tool_run(arguments, NULL, error);
    char line[128] = "", *end;
    long release;

    if (!output)
        return -1;
    if (!fgets(line, sizeof(line), output))
        line[0] = '\0';
    fclose(output);
    release = 100 * strtol(line + strcspn(line, " "), &end, 10);
    release += *end == '.' ? strtol(end + 1, NULL, 10) : 0;
    writeback->as_comment |= release < TRES_RELEASE;
    return 0;
}

/* Up to now, for the jobs' later attempts. Returns 1, 0 without jobs, or -1. */
static int load_records(struct database *database)
{
    sqlite3_stmt *first =
        database_prepare(database, "SELECT min(start_time_s) FROM picked");
    double from_time_s =
        database_step(database, first) ? sqlite3_column_double(first, 0) : 0;

    sqlite3_finalize(first);
    if (database->failed)
        return -1;
    if (from_time_s == 0)
        return 0;
    if (records_load(database, from_time_s - 1, (double)time(NULL) + 1,
                     database->error)
        < 0)
        return -1;
    return 1;
}

static const char *text_of(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);

    return text ? text : "";
}

static bool is_plain_name(const char *text)
{
    return *text && !text[strspn(text, NAME_CHARACTERS)];
}

/* Only a comment shows who wrote it, so only a comment is ever replaced. */
static enum writeback_outcome judge(const struct writeback *writeback,
                                    sqlite3_stmt *row)
{
    const char *comment = text_of(row, COLUMN_COMMENT);
    long long joules = sqlite3_column_int64(row, COLUMN_JOULES);
    long long stored_j = sqlite3_column_int64(row, COLUMN_STORED_J);
    char *end;

    if (!is_plain_name(text_of(row, COLUMN_CLUSTER))
        || !is_plain_name(text_of(row, COLUMN_JOB)))
        return WRITEBACK_NO_RECORD;
    if (!sqlite3_column_int(row, COLUMN_IS_REACHABLE))
        return WRITEBACK_UNREACHABLE;
    if (!sqlite3_column_int(row, COLUMN_IS_WHOLE))
        return WRITEBACK_NO_FIGURE;
    if (!writeback->as_comment)
        return stored_j == joules ? WRITEBACK_DONE_BEFORE
               : stored_j == 0    ? WRITEBACK_DUE
                                  : WRITEBACK_TAKEN;
    if (!*comment)
        return WRITEBACK_DUE;
    if (strncmp(comment, COMMENT_PREFIX, strlen(COMMENT_PREFIX)) != 0)
        return WRITEBACK_TAKEN;
    stored_j = strtoll(comment + strlen(COMMENT_PREFIX), &end, 10);
    return *end                 ? WRITEBACK_TAKEN
           : stored_j == joules ? WRITEBACK_DONE_BEFORE
                                : WRITEBACK_DUE;
}

static void add_command(const struct writeback *writeback, sqlite3_stmt *row)
{
    fprintf(writeback->commands,
            "modify job where cluster=%s jobid=%s set %s%lld\n",
            text_of(row, COLUMN_CLUSTER), text_of(row, COLUMN_JOB),
            writeback->as_comment ? "admincomment=" COMMENT_PREFIX
                                  : "tres=energy=",
            sqlite3_column_int64(row, COLUMN_JOULES));
}

int writeback_plan(struct writeback *writeback, struct database *database)
{
    int has_jobs = find_field(writeback, database->error) < 0
                       ? -1
                       : load_records(database);
    sqlite3_stmt *row;

    if (has_jobs <= 0)
        return has_jobs;
    writeback->commands = tmpfile();
    if (!writeback->commands)
        return jm_fail(database->error, "cannot make a temporary file: %s",
                       strerror(errno));
    row = database_prepare(database, plan_sql);
    while (database_step(database, row)) {
        enum writeback_outcome outcome = judge(writeback, row);

        writeback->counts[outcome]++;
        if (outcome == WRITEBACK_DUE)
            add_command(writeback, row);
    }
    sqlite3_finalize(row);
    if (fflush(writeback->commands) != 0)
        return jm_fail(database->error, "cannot write a temporary file: %s",
                       strerror(errno));
    return database->failed ? -1 : 0;
}

int writeback_run(const struct writeback *writeback, struct jm_error *error)
{
    static const char *const arguments[] = {"sacctmgr", "--immediate", NULL};
    size_t due_count = writeback->counts[WRITEBACK_DUE], changed_count = 0;
    char line[512];
    FILE *output;

    if (due_count == 0)
        return 0;
    output = tool_run(arguments, writeback->commands, error);
    if (!output)
        return -1;
    while (fgets(line, sizeof(line), output))
        changed_count += strstr(line, " submitted at ") != NULL;
    fclose(output);
    if (changed_count == due_count)
        return 0;
    return jm_fail(error,
                   "sacctmgr changed %zu records for %zu jobs: try a line of "
                   "--dry-run by hand",
                   changed_count, due_count);
}

void writeback_release(struct writeback *writeback)
{
    if (writeback->commands)
        fclose(writeback->commands);
    writeback->commands = NULL;
}
