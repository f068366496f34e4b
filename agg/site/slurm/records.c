#include "agg/site/slurm/records.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "agg/site/slurm/tool.h"

/* The comment comes last, since it may hold any character. */
static const char FIELDS[] = "Cluster,JobID,JobIDRaw,Start,End,State,User,"
                             "Account,NodeList,ConsumedEnergyRaw,AdminComment";
#define FIELD_COUNT 11
#define SEPARATOR "\x1f"

static const char table_sql[] =
    "CREATE TEMP TABLE slurm_jobs (cluster, job, job_id, start_time_s,"
    " end_time_s, state, user, account, node_list, energy_j, comment,"
    " report_id)";

/* A job that never started has a word for its start, and no nodes. */
static const char insert_sql[] =
    "INSERT INTO slurm_jobs SELECT ?1, ?2, ?3 + 0, ?4 + 0, nullif(?5 + 0, 0),"
    " substr(?6, 1, instr(?6 || ' ', ' ') - 1), ?7, ?8, ?9,"
    " nullif(?10 + 0, 0), nullif(?11, ''),"
    " CASE WHEN instr(?2, '+') THEN ?2 + 0 ELSE ?3 + 0 END"
    " WHERE ?4 + 0 > 0 AND ?9 != 'None assigned'";

/* A line with fewer fields is the rest of a comment. */
static void insert_line(struct database *database, sqlite3_stmt *insert,
                        char *line)
{
    line[strcspn(line, "\n")] = '\0';
    for (int i = 1; i <= FIELD_COUNT; i++) {
        if (!line)
            return;
        sqlite3_bind_text(insert, i,
                          i < FIELD_COUNT ? strsep(&line, SEPARATOR) : line, -1,
                          SQLITE_STATIC);
    }
    database_step(database, insert);
}

int records_load(struct database *database, double from_time_s,
                 double to_time_s, struct jm_error *cause)
{
    char from[TOOL_TIME_BYTES], to[TOOL_TIME_BYTES];
    const char *arguments[] = {
        "sacct",       "-aDLXnP",
        "--delimiter", SEPARATOR,
        "-o",          FIELDS,
        "-S",          tool_time(floor(from_time_s), from),
        "-E",          tool_time(ceil(to_time_s), to),
        NULL};
    FILE *output = tool_run(arguments, NULL, cause);
    sqlite3_stmt *insert;
    char *line = NULL;
    size_t size = 0;

    database_run(database, table_sql);
    if (!output)
        return -1;
    database_run(database, "BEGIN");
    insert = database_prepare(database, insert_sql);
    while (insert && getline(&line, &size, output) > 0)
        insert_line(database, insert, line);
    sqlite3_finalize(insert);
    database_run(
        database,
        "CREATE INDEX slurm_jobs_by_id ON slurm_jobs (job_id);"
        "CREATE INDEX slurm_jobs_by_report ON slurm_jobs (report_id); COMMIT");
    free(line);
    fclose(output);
    return 0;
}
