#include "agg/site/query/reconcile.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "agg/site/query/usage.h"
#include "agg/site/slurm/records.h"
#include "agg/site/slurm/tool.h"
#include "common/hostlist.h"
#include "jm/config.h"

#define HOUR_S 3600.0

/* What is known of a node's time, best first. Time counts under the best. */
enum cover {
    COVER_METERED,
    COVER_UNMETERED, /* a job in the archive that has no energy */
    COVER_MISSING,   /* a job that only Slurm knows */
    COVER_IDLE,
    COVER_COUNT,
};

/* Of the rows of spans_sql. */
enum {
    SPAN_NODE,
    SPAN_FROM,
    SPAN_TO,
    SPAN_COVER,
    SPAN_METER_J,
    SPAN_PRIVATE_J, /* what no other job on the node has counted */
    SPAN_LEAST_W,
    SPAN_CURVE,
};

struct node_sums {
    /* Each is of the spans with that cover or a better one. */
    double until_s[COVER_COUNT];
    double covered_s[COVER_COUNT];
    double metered_j;
    double least_w;
};

struct reconciliation {
    struct database *database;
    double from_s, to_s;
    struct jm_error sacct_failure; /* empty if it ran */
    struct array nodes;            /* struct node_sums */
};

static const struct result_column line_columns[] = {
    STORED(line, TEXT),
    STORED(jobs, INTEGER),
    STORED(node_hours, NUMBER),
    OF_ENERGY(energy_j, JOULES, "joules"),
    OF_ENERGY(energy_kwh, NUMBER, "joules" USAGE_KWH),
    STORED(basis, TEXT),
};

static const struct result_column missing_columns[] = {
    STORED(job, TEXT),          STORED(job_id, INTEGER),
    STORED(cluster, TEXT),      STORED(user, TEXT),
    STORED(account, TEXT),      STORED(state, TEXT),
    STORED(start_time_s, TIME), STORED(end_time_s, TIME),
    STORED(node_list, TEXT),    STORED(reason, TEXT),
};

/* clang-format off */
/* Clusters that the archive has never seen may share Slurm's database. ?1 is the
 * reason for a job that has no other.
 */
static const char missing_sql[] =
    "CREATE TEMP TABLE missing AS SELECT *, CASE"
    " WHEN end_time_s IS NULL THEN 'still running'"
    " WHEN state IN ('NODE_FAIL', 'BOOT_FAIL') THEN 'its node failed'"
    " WHEN end_time_s < (SELECT min(end_time_s) FROM jobs) - 60"
    " THEN 'older than the archive'"
    " WHEN end_time_s > strftime('%s', 'now') - 60 AND ?1 = 'unknown'"
    " THEN 'just ended'"
    " ELSE ?1 END reason FROM slurm_jobs s"
    " WHERE cluster IN chosen_clusters"
    " AND NOT EXISTS (SELECT 1 FROM jobs j WHERE " RECORDS_SAME_RUN ")";
static const char clusters_sql[] =
    "CREATE TEMP TABLE chosen_clusters AS"
    " SELECT cluster FROM (SELECT DISTINCT cluster FROM slurm_jobs) s WHERE CASE"
    " WHEN EXISTS (SELECT 1 FROM terms) THEN"
    " cluster COLLATE NOCASE IN (SELECT value FROM terms)"
    " ELSE NOT EXISTS (SELECT 1 FROM days)"
    " OR EXISTS (SELECT 1 FROM days WHERE path LIKE s.cluster || '/%') END;"
    "CREATE TEMP TABLE other_spans (node, from_s, to_s, cover)";

/* A node that the job paid in full has no curve, and takes the job's. Rows of
 * the first release know neither a node's times nor its whole meter.
 */
static const char spans_sql[] =
    "SELECT cluster || ' ' || node, ifnull(n.start_time_s, j.start_time_s),"
    " ifnull(n.end_time_s, j.end_time_s), n.energy_j IS NULL, meter_j,"
    " CASE WHEN meter_j IS NULL THEN n.energy_j ELSE private_j END"
    " * energy_share, least_w, ifnull(n.curve, j.curve)"
    " FROM picked j CROSS JOIN nodes n ON job = id"
    " UNION ALL SELECT *, NULL, NULL, NULL, NULL FROM other_spans"
    " ORDER BY 1, 2";

/* ?1 is the PUE. A line that has time but no energy leaves the total short. */
static const char building_sql[] =
    "INSERT INTO lines SELECT 'building', NULL, NULL,"
    " (SELECT sum(joules) FROM lines) * (?1 - 1), 1,"
    " printf('cooling and losses, by the PUE of %g', ?1) WHERE ?1 + 0 > 1";
static const char total_sql[] =
    "INSERT INTO lines SELECT 'total', sum(jobs), sum(node_hours), sum(joules),"
    " max(is_estimated AND joules > 0), ?1 ||"
    " CASE WHEN max(joules IS NULL) THEN '; some energy is unknown' ELSE '' END"
    " FROM lines";
/* clang-format on */

void reconcile_describe(struct result_set *rows, bool of_missing_jobs)
{
    if (of_missing_jobs)
        result_set_add_columns(rows, missing_columns,
                               JM_COUNT(missing_columns));
    else
        result_set_add_columns(rows, line_columns, JM_COUNT(line_columns));
    rows->table.brief_format = of_missing_jobs
                                   ? "job,user,account,state,start_time,reason"
                                   : RECONCILE_FORMAT;
}

static void find_missing(struct reconciliation *work,
                         const struct job_filter *filter,
                         struct database *database)
{
    bool measures_all = jm_site_config()->config.default_level != JM_LEVEL_OFF;

    *work = (struct reconciliation){
        .database = database,
        .from_s = filter->from_time_s,
        .to_s = isfinite(filter->to_time_s)
                    ? filter->to_time_s
                    : fmax((double)time(NULL) + 1, filter->from_time_s),
    };
    records_load(database, work->from_s, work->to_s, &work->sacct_failure);
    database_run(database, clusters_sql);
    database_run_with(database, missing_sql,
                      measures_all ? "unknown" : "not measured by default");
}

int reconcile_list_missing(struct result_set *rows,
                           const struct job_filter *filter,
                           struct database *database)
{
    struct reconciliation work;

    find_missing(&work, filter, database);
    if (*work.sacct_failure.text)
        return jm_fail(database->error, "%s", work.sacct_failure.text);
    return result_set_fill(rows, database, RESULT_ALL_COLUMNS, "0",
                           "missing ORDER BY job_id, start_time_s");
}

/* ---- The spans that are not in the archive */

struct span_adder {
    struct database *database;
    sqlite3_stmt *insert;
};

static int add_node_span(const char *node, void *context,
                         struct jm_error *error)
{
    const struct span_adder *adder = context;

    (void)error;
    sqlite3_bind_text(adder->insert, 2, node, -1, SQLITE_STATIC);
    database_step(adder->database, adder->insert);
    return 0;
}

static void add_spans(struct span_adder *adder, const char *cluster,
                      const char *nodes, double from_s, double to_s)
{
    struct jm_error ignored;

    sqlite3_bind_text(adder->insert, 1, cluster, -1, SQLITE_STATIC);
    sqlite3_bind_double(adder->insert, 3, from_s);
    sqlite3_bind_double(adder->insert, 4, to_s);
    hostlist_expand(nodes, JOB_FILTER_NAMES_MAX, add_node_span, adder,
                    &ignored);
}

/* Slurm's database knows the nodes that ran no job at all. It has an event for
 * each time that a cluster's nodes changed. Each gets a span without a length.
 */
static void add_idle_nodes(struct reconciliation *work,
                           struct span_adder *adder)
{
    char start[TOOL_TIME_BYTES + 8], end[TOOL_TIME_BYTES + 8];
    const char *arguments[] = {"sacctmgr",
                               "-nP",
                               "show",
                               "event",
                               "event=cluster",
                               "all_clusters",
                               start,
                               end,
                               "format=cluster,clusternodes",
                               NULL};
    struct jm_error ignored;
    char *line = NULL;
    size_t size = 0;
    FILE *output;

    tool_time(work->from_s, stpcpy(start, "start="));
    tool_time(work->to_s, stpcpy(end, "end="));
    output = tool_run(arguments, NULL, &ignored);
    while (output && getline(&line, &size, output) > 0) {
        char *nodes = line;
        const char *cluster = strsep(&nodes, "|");

        add_spans(adder, cluster, nodes ? nodes : "", work->from_s,
                  work->from_s);
    }
    free(line);
    if (output)
        fclose(output);
}

static void list_other_spans(struct reconciliation *work)
{
    struct database *database = work->database;
    struct span_adder adder = {
        database,
        database_prepare(database,
                         "INSERT INTO other_spans SELECT ?1 || ' ' || ?2, ?3,"
                         " ?4, ?5 WHERE ?1 IN chosen_clusters")};
    sqlite3_stmt *job = database_prepare(
        database,
        "SELECT cluster, node_list, start_time_s,"
        " ifnull(end_time_s, strftime('%s', 'now') + 1) FROM missing");

    sqlite3_bind_int(adder.insert, 5, COVER_MISSING);
    while (database_step(database, job))
        add_spans(&adder, (const char *)sqlite3_column_text(job, 0),
                  (const char *)sqlite3_column_text(job, 1),
                  sqlite3_column_double(job, 2), sqlite3_column_double(job, 3));
    if (!*work->sacct_failure.text && !database->failed)
        add_idle_nodes(work, &adder);
    sqlite3_finalize(job);
    sqlite3_finalize(adder.insert);
}

/* ---- Each node's time and energy */

/* The part of a span's energy that lies between two times within it. */
static double part_of_span(sqlite3_stmt *span, double from_s, double to_s)
{
    double start_s = database_number(span, SPAN_FROM),
           end_s = database_number(span, SPAN_TO);
    double part = (to_s - from_s) / (end_s - start_s), whole_j;
    const void *blob = sqlite3_column_blob(span, SPAN_CURVE);
    size_t count = (size_t)sqlite3_column_bytes(span, SPAN_CURVE)
                   / sizeof(struct curve_point);
    struct array curve = {0};

    if (part < 1 && count > 0
        && array_append(&curve, blob, sizeof(struct curve_point), count)) {
        whole_j = curve_at(curve.items, count, end_s)
                  - curve_at(curve.items, count, start_s);
        if (whole_j > 0)
            part = (curve_at(curve.items, count, to_s)
                    - curve_at(curve.items, count, from_s))
                   / whole_j;
    }
    array_release(&curve);
    return part;
}

/* Spans come in order of their starts. Jobs that share a node read the same
 * meter, so each counts only from where the ones before it ended.
 */
static void add_span(const struct reconciliation *work, struct node_sums *node,
                     sqlite3_stmt *span)
{
    double to_s = fmin(database_number(span, SPAN_TO), work->to_s);
    double meter_j = database_number(span, SPAN_METER_J);

    node->least_w = fmin(node->least_w, database_number(span, SPAN_LEAST_W));
    node->metered_j += sqlite3_column_double(span, SPAN_PRIVATE_J);
    for (int cover = sqlite3_column_int(span, SPAN_COVER); cover < COVER_IDLE;
         cover++) {
        double from_s =
            fmax(database_number(span, SPAN_FROM), node->until_s[cover]);

        if (!(to_s > from_s))
            continue;
        node->covered_s[cover] += to_s - from_s;
        node->until_s[cover] = to_s;
        if (cover == COVER_METERED && !isnan(meter_j))
            node->metered_j += meter_j * part_of_span(span, from_s, to_s);
    }
}

static void sum_nodes(struct reconciliation *work)
{
    sqlite3_stmt *span = database_prepare(work->database, spans_sql);
    struct node_sums *node = NULL;
    char last[512] = "";

    while (database_step(work->database, span)) {
        const char *name = (const char *)sqlite3_column_text(span, SPAN_NODE);

        if (!node || (name && strcmp(name, last) != 0)) {
            struct node_sums fresh = {
                .until_s = {work->from_s, work->from_s, work->from_s},
                .covered_s[COVER_IDLE] = work->to_s - work->from_s,
                .least_w = NAN};

            snprintf(last, sizeof(last), "%s", name ? name : "");
            node = array_append(&work->nodes, &fresh, sizeof(fresh), 1);
        }
        if (!node) {
            work->database->failed = true;
            jm_fail(work->database->error, "not enough memory for the nodes");
            break;
        }
        add_span(work, node, span);
    }
    sqlite3_finalize(span);
}

/* ---- The lines */

/* NaN if nothing is known of this node's power in such time. */
static double power_w(const struct node_sums *node, enum cover cover)
{
    double idle_w = jm_site_config()->config.idle_watts;

    if (cover == COVER_IDLE)
        return idle_w > 0 ? idle_w : node->least_w;
    return node->metered_j / node->covered_s[COVER_METERED];
}

/* A node whose power is unknown gets the mean of the others. */
static void sum_cover(const struct reconciliation *work, enum cover cover,
                      double *duration_s, double *joules)
{
    const struct node_sums *nodes = work->nodes.items;
    double sum_w = 0, known_count = 0, unknown_s = 0;

    *duration_s = *joules = 0;
    for (size_t i = 0; i < work->nodes.count; i++) {
        double watts = power_w(&nodes[i], cover);
        double own_s = nodes[i].covered_s[cover]
                       - (cover > 0 ? nodes[i].covered_s[cover - 1] : 0);

        *duration_s += own_s;
        if (isfinite(watts)) {
            *joules += watts * own_s;
            sum_w += watts;
            known_count++;
        } else {
            unknown_s += own_s;
        }
    }
    if (unknown_s > 0)
        *joules += unknown_s * sum_w / known_count;
}

/* `sql` selects a row of `lines`, from the cover's hours ?1 and joules ?2. */
static void add_line(const struct reconciliation *work, enum cover cover,
                     const char *basis, const char *sql)
{
    char *insert = sqlite3_mprintf("INSERT INTO lines %s", sql);
    sqlite3_stmt *statement =
        database_prepare(work->database, insert ? insert : "?");
    double duration_s, joules;

    sum_cover(work, cover, &duration_s, &joules);
    sqlite3_bind_double(statement, 1, duration_s / HOUR_S);
    sqlite3_bind_double(statement, 2, joules);
    sqlite3_bind_text(statement, 3, basis, -1, SQLITE_STATIC);
    database_step(work->database, statement);
    sqlite3_finalize(statement);
    sqlite3_free(insert);
}

/* Time that is still to come counts as idle, so the total says how much it is.
 */
static void add_total(const struct reconciliation *work)
{
    double future_s = work->to_s - fmax(work->from_s, (double)time(NULL) + 1);
    char basis[128];
    int length =
        snprintf(basis, sizeof(basis), "of %zu node%s over %s",
                 work->nodes.count, JM_PLURAL(work->nodes.count),
                 JM_FORMAT(JM_KIND_SECONDS, work->to_s - work->from_s));

    if (future_s > 0)
        snprintf(basis + length, sizeof(basis) - (size_t)length,
                 "; %s is in the future", JM_FORMAT(JM_KIND_SECONDS, future_s));
    database_run_with(work->database, total_sql, basis);
}

static void add_lines(const struct reconciliation *work)
{
    const struct jm_config *config = &jm_site_config()->config;
    const char *failure = work->sacct_failure.text;
    char pue[32];

    database_run(work->database,
                 "CREATE TEMP TABLE lines (line, jobs, node_hours, joules,"
                 " is_estimated, basis)");
    add_line(work, COVER_METERED, "charged to the archive's jobs",
             "SELECT 'jobs', count(*), total(node_hours), total(used_j),"
             " " USAGE_SUM_IS_ESTIMATED
             ", ?3 FROM usage WHERE used_j IS NOT NULL");
    add_line(work, COVER_METERED, "metered beside them, and paid by no job",
             "SELECT 'unpaid', NULL, round(?1 - node_hours, 9),"
             " round(?2 - joules, 3), is_estimated, ?3 FROM lines");
    add_line(
        work, COVER_UNMETERED, "jobs without a meter, at the mean power",
        "SELECT 'unmetered', jobs, ?1, ?2, 1, ?3 FROM (SELECT count(*) jobs"
        " FROM usage WHERE used_j IS NULL) WHERE jobs > 0 OR ?1 > 0");
    add_line(work, COVER_MISSING,
             *failure ? failure : "only in sacct, at the mean power",
             *failure ? "SELECT 'missing', NULL, NULL, NULL, 1, ?3"
                      : "SELECT 'missing', count(DISTINCT cluster || report_id"
                        " || start_time_s), ?1, ?2, 1, ?3 FROM missing");
    add_line(work, COVER_IDLE,
             config->idle_watts > 0 ? "no job, at idle_watts"
                                    : "no job, at the lowest power seen",
             "SELECT 'idle', NULL, ?1, ?2, 1, ?3");
    snprintf(pue, sizeof(pue), "%.9f", fmax(config->rates.pue, 1));
    database_run_with(work->database, building_sql, pue);
    add_total(work);
}

int reconcile_fill(struct result_set *rows, const struct job_filter *filter,
                   struct database *database)
{
    struct reconciliation work;

    if (rows->table.column_count == 0)
        reconcile_describe(rows, false);
    find_missing(&work, filter, database);
    list_other_spans(&work);
    sum_nodes(&work);
    add_lines(&work);
    array_release(&work.nodes);
    return result_set_fill(rows, database, RESULT_ALL_COLUMNS, "is_estimated",
                           "lines ORDER BY rowid");
}
