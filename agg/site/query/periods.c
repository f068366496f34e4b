#include "agg/site/query/periods.h"

#include <time.h>

#include "agg/site/query/usage.h"

#define HOUR_S 3600
#define DAY_S 86400
#define HOURS_UP_TO_S (2.0 * DAY_S)
#define DAYS_UP_TO_S (100.0 * DAY_S)
#define PERIODS_MAX 1200

/* The part of a job that falls into a period. */
#define PART                                                                   \
    "ifnull((min(to_s, ends) - max(from_s, starts)) / (to_s - from_s), 1)"
/* A period without jobs used nothing. One with unmetered jobs only is unknown.
 */
#define ENERGY(quality)                                                        \
    "(SELECT CASE WHEN count(*) = 0 THEN 0 ELSE sum(joules * (quality = "      \
    "'" quality "')) END FROM spread WHERE period = starts)"
#define NODE_HOURS(condition)                                                  \
    "(SELECT total(hours) FROM spread WHERE period = starts" condition ")"

static const struct result_column columns[] = {
    EXACT(period, TEXT, "name"),
    EXACT(start_time_s, TIME, "starts"),
    EXACT(measured_j, JOULES, ENERGY("measured")),
    EXACT(estimated_j, JOULES, ENERGY("estimated")),
    EXACT(node_hours, NUMBER, NODE_HOURS("")),
    EXACT(missing_node_hours, NUMBER, NODE_HOURS(" AND quality = 'missing'")),
    EXACT(measured_kwh, NUMBER, ENERGY("measured") USAGE_KWH),
    EXACT(estimated_kwh, NUMBER, ENERGY("estimated") USAGE_KWH),
};

static const char spread_sql[] =
    "CREATE TEMP TABLE spread AS SELECT starts period, quality,"
    " sum(used_j * " PART ") joules, sum(node_hours * " PART ") hours"
    " FROM usage CROSS JOIN periods"
    " ON starts >= (SELECT max(starts) FROM periods WHERE starts <= from_s)"
    " AND starts <= to_s AND (starts < to_s OR from_s = to_s)"
    " GROUP BY starts, quality";

/* By the calendar, since days and months differ in length. */
static time_t advance(time_t time_s, char unit, int count)
{
    struct tm date;

    localtime_r(&time_s, &date);
    if (unit == 'h')
        return time_s - date.tm_min * 60L - date.tm_sec + (long)count * HOUR_S;
    date.tm_hour = date.tm_min = date.tm_sec = 0;
    date.tm_isdst = -1;
    date.tm_mon += unit == 'm' ? count : 0;
    date.tm_mday = unit == 'm' ? 1 : date.tm_mday + count;
    return mktime(&date);
}

static void store_periods(struct database *database, double start_time_s,
                          double end_time_s, char unit)
{
    sqlite3_stmt *insert = database_prepare(
        database, "INSERT INTO periods VALUES (?1, ?2, substr(datetime(?1,"
                  " 'unixepoch', 'localtime'), 1, ?3))");
    time_t starts = advance((time_t)start_time_s, unit, 0);
    int count = 0;

    sqlite3_bind_int(insert, 3,
                     unit == 'h'   ? sizeof("YYYY-MM-DD HH:MM") - 1
                     : unit == 'd' ? sizeof("YYYY-MM-DD") - 1
                                   : sizeof("YYYY-MM") - 1);
    do {
        sqlite3_bind_int64(insert, 1, starts);
        starts = advance(starts, unit, 1);
        sqlite3_bind_int64(insert, 2, starts);
        database_step(database, insert);
    } while ((double)starts < end_time_s && ++count < PERIODS_MAX);
    sqlite3_finalize(insert);
}

int periods_fill(struct result_set *rows, struct database *database,
                 double start_time_s, double end_time_s, const char **period)
{
    double span_s = end_time_s - start_time_s;

    *period = span_s > DAYS_UP_TO_S    ? "month"
              : span_s > HOURS_UP_TO_S ? "day"
                                       : "hour";
    database_run(database, "CREATE TEMP TABLE periods"
                           " (starts INTEGER PRIMARY KEY, ends, name)");
    if (span_s >= 0)
        store_periods(database, start_time_s, end_time_s, **period);
    database_run(database, spread_sql);
    result_set_add_columns(rows, columns, JM_COUNT(columns));
    return result_set_fill(rows, database, RESULT_ALL_COLUMNS, "0",
                           "periods ORDER BY starts");
}
