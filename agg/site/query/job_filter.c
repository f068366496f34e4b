#include "agg/site/query/job_filter.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/hostlist.h"
#include "jm/spelling.h"

#define BLANKS " \t\r\n"

struct term {
    enum selector selector;
    char *text;       /* NULL for a job */
    long long job_id; /* these two are negative for none */
    long long task_id;
};

/* Slurm's states and their short names, with those that no report has. */
static const char *const states[] = {
    "COMPLETED", "CD",      "FAILED",    "F",  "CANCELLED",     "CA",
    "TIMEOUT",   "TO",      "NODE_FAIL", "NF", "OUT_OF_MEMORY", "OOM",
    "REQUEUED",  "RQ",      "PREEMPTED", "PR", "RUNNING",       "R",
    "PENDING",   "PD",      "SUSPENDED", "S",  "BOOT_FAIL",     "BF",
    "DEADLINE",  "DL",      "RESIZING",  "RS", "REVOKED",       "RV",
    "UNKNOWN",   "UNKNOWN",
};

static const char *const kinds[SELECT_COUNT] = {
    [SELECT_JOB] = "job",         [SELECT_USER] = "user",
    [SELECT_ACCOUNT] = "account", [SELECT_PARTITION] = "partition",
    [SELECT_CLUSTER] = "cluster", [SELECT_NAME] = "name",
    [SELECT_STATE] = "state",     [SELECT_NODE] = "node",
    [SELECT_QOS] = "qos",         [SELECT_WCKEY] = "wckey",
};

/* clang-format off */
#define IN_TERMS(kind) " IN (SELECT value FROM terms WHERE kind = '" #kind "')"
static const char *const conditions[SELECT_COUNT] = {
    [SELECT_JOB] =
        "id IN (SELECT id FROM terms CROSS JOIN jobs ON job_id = value"
        " WHERE kind = 'job' AND task IS NULL"
        " UNION SELECT id FROM terms CROSS JOIN jobs ON array_job_id = value"
        " WHERE kind = 'job' AND (task IS NULL OR task = array_task_id))",
    [SELECT_USER] =
        "(user COLLATE NOCASE" IN_TERMS(user) " OR uid || ''" IN_TERMS(user) ")",
    [SELECT_ACCOUNT] = "account COLLATE NOCASE" IN_TERMS(account),
    [SELECT_PARTITION] = "\"partition\" COLLATE NOCASE" IN_TERMS(partition),
    [SELECT_CLUSTER] = "cluster COLLATE NOCASE" IN_TERMS(cluster),
    [SELECT_QOS] = "qos COLLATE NOCASE" IN_TERMS(qos),
    [SELECT_WCKEY] = "wckey COLLATE NOCASE" IN_TERMS(wckey),
    [SELECT_NAME] = "job_name" IN_TERMS(name),
    /* A job has its final state only from its end on. */
    [SELECT_STATE] =
        "state COLLATE NOCASE" IN_TERMS(state) " AND end_time_s < window_to()",
    [SELECT_NODE] =
        "EXISTS (SELECT 1 FROM nodes WHERE job = id"
        " AND node COLLATE NOCASE" IN_TERMS(node) ")",
};

static const char whole_sql[] =
    "start_time_s from_s, end_time_s to_s, 1.0 share, 1.0 energy_share";
#define TIME_SHARE \
    "ifnull((min(end_time_s, window_to()) - max(start_time_s, window_from()))" \
    " / (end_time_s - start_time_s), 1.0)"
static const char truncated_sql[] =
    "max(start_time_s, window_from()) from_s, min(end_time_s, window_to()) to_s,"
    TIME_SHARE " share,"
    " CASE WHEN start_time_s >= window_from() AND end_time_s <= window_to() THEN 1.0"
    " ELSE ifnull(curve_share(curve, window_from(), window_to()), " TIME_SHARE ")"
    " END energy_share";

/* Rows of the first release have no node_s and core_s. */
#define USED(table, node_s, core_s, part) \
    "elapsed_s * share used_s, " table ".energy_j * energy_share used_j," \
    " CASE WHEN " table ".energy_j IS NULL THEN 'missing'" \
    " WHEN " table ".energy_quality = 'measured' AND share = 1 THEN 'measured'" \
    " ELSE 'estimated' END quality," \
    " ifnull(" table ".node_s, " node_s ") * share / 3600 node_hours," \
    " ifnull(" table ".core_s, " core_s ") * share / 3600 core_hours," \
    " job_cost" part " used_cost, job_co2_kg" part " used_co2_kg," \
    " energy_share" part " energy_part"
static const char usage_sql[] =
    "CREATE TEMP VIEW usage AS SELECT *, "
    USED("priced", "nodes * elapsed_s", "cpus * elapsed_s", "") ","
    " gpus * elapsed_s * share / 3600 gpu_hours,"
    " share node_share FROM priced";
static const char node_usage_sql[] =
    "CREATE TEMP VIEW node_usage AS SELECT priced.*, "
    USED("n", "elapsed_s", "cpus * elapsed_s / nodes",
         " * n.energy_j / priced.energy_j") ","
    " gpus * elapsed_s * share / nodes / 3600 gpu_hours,"
    " share / nodes node_share,"
    " node, compute_ratio, power_ratio, blamed_by"
    " FROM priced CROSS JOIN nodes n ON job = id";
/* clang-format on */

static int add_term(struct job_filter *filter, struct term term,
                    const char *text, size_t length, struct jm_error *error)
{
    term.text = text ? strndup(text, length) : NULL;
    if ((text && !term.text)
        || !array_append(&filter->terms, &term, sizeof(term), 1)) {
        free(term.text);
        return jm_fail(error, "not enough memory for the list");
    }
    filter->has[term.selector] = true;
    return 0;
}

static const char *take_id(const char *text, long long *id)
{
    char *end;

    *id = strtoll(text, &end, 10);
    return isdigit((unsigned char)*text) ? end : "?";
}

/* A step or a component stands for its job, since those have no rows. */
static int add_job(const char *text, void *filter, struct jm_error *error)
{
    struct term term = {.selector = SELECT_JOB, .task_id = -1};
    const char *rest = take_id(text, &term.job_id);
    long long component;

    if (*rest == '_')
        rest = take_id(rest + 1, &term.task_id);
    else if (*rest == '+')
        rest = take_id(rest + 1, &component);
    if (*rest && (*rest != '.' || !rest[1]))
        return jm_fail(error,
                       "'%s' is not a job id like 123, 123_4, 123+1 or 123.0",
                       text);
    return add_term(filter, term, NULL, 0, error);
}

static int add_node(const char *text, void *filter, struct jm_error *error)
{
    return add_term(filter, (struct term){.selector = SELECT_NODE}, text,
                    strlen(text), error);
}

static int add_state(const char *text, void *filter, struct jm_error *error)
{
    const char *nearest = jm_nearest(text, states, JM_COUNT(states));

    for (size_t i = 0; i < JM_COUNT(states); i++) {
        const char *name = states[i - i % 2];

        if (strcasecmp(text, states[i]) == 0)
            return add_term(filter, (struct term){.selector = SELECT_STATE},
                            name, strlen(name), error);
    }
    return jm_fail(error, "'%s' is not one of Slurm's job states, such as %s",
                   text, nearest ? nearest : states[0]);
}

static int add_names(struct job_filter *filter, enum selector selector,
                     const char *list, struct jm_error *error)
{
    while (*(list += strspn(list, "," BLANKS))) {
        size_t length = strcspn(list, ",");

        while (strchr(BLANKS, list[length - 1]))
            length--;
        if (add_term(filter, (struct term){.selector = selector}, list, length,
                     error)
            < 0)
            return -1;
        list += length;
    }
    return 0;
}

int job_filter_add(struct job_filter *filter, enum selector selector,
                   const char *list, struct jm_error *error)
{
    /* An unset shell variable gives this, and must not select all jobs. */
    if (!list[strspn(list, "," BLANKS)])
        return jm_fail(error, "a list of what to select is empty");
    switch (selector) {
    case SELECT_JOB:
        return hostlist_expand(list, JOB_FILTER_NAMES_MAX, add_job, filter,
                               error);
    case SELECT_NODE:
        return hostlist_expand(list, JOB_FILTER_NAMES_MAX, add_node, filter,
                               error);
    case SELECT_STATE:
        return hostlist_expand(list, JOB_FILTER_NAMES_MAX, add_state, filter,
                               error);
    default:
        return add_names(filter, selector, list, error);
    }
}

void job_filter_release(struct job_filter *filter)
{
    for (size_t i = 0; i < filter->terms.count; i++)
        free(((struct term *)filter->terms.items)[i].text);
    array_release(&filter->terms);
    pricing_release(&filter->pricing);
}

bool job_filter_is_narrow(const struct job_filter *filter)
{
    for (int selector = 0; selector < SELECT_COUNT; selector++)
        if (filter->has[selector] && selector != SELECT_CLUSTER)
            return true;
    return false;
}

void job_filter_describe(const struct job_filter *filter, FILE *out)
{
    const struct term *terms = filter->terms.items;

    for (size_t i = 0; i < filter->terms.count; i++) {
        if (i > 0 && terms[i].selector == terms[i - 1].selector)
            putc(',', out);
        else
            fprintf(out, "%s%s=", i ? " " : "", kinds[terms[i].selector]);
        if (terms[i].text)
            fputs(terms[i].text, out);
        else if (terms[i].task_id < 0)
            fprintf(out, "%lld", terms[i].job_id);
        else
            fprintf(out, "%lld_%lld", terms[i].job_id, terms[i].task_id);
    }
}

static void store_terms(const struct job_filter *filter,
                        struct database *database)
{
    sqlite3_stmt *insert;

    database_run(database, "CREATE TEMP TABLE terms (kind, value, task)");
    insert = database_prepare(database, "INSERT INTO terms VALUES (?, ?, ?)");
    for (size_t i = 0; insert && i < filter->terms.count; i++) {
        const struct term *term = (struct term *)filter->terms.items + i;

        sqlite3_clear_bindings(insert);
        sqlite3_bind_text(insert, 1, kinds[term->selector], -1, SQLITE_STATIC);
        if (term->text)
            sqlite3_bind_text(insert, 2, term->text, -1, SQLITE_STATIC);
        else
            sqlite3_bind_int64(insert, 2, term->job_id);
        if (!term->text && term->task_id >= 0)
            sqlite3_bind_int64(insert, 3, term->task_id);
        database_step(database, insert);
    }
    sqlite3_finalize(insert);
}

static void give_time(sqlite3_context *context, int count,
                      sqlite3_value **arguments)
{
    (void)count;
    (void)arguments;
    sqlite3_result_double(context, *(double *)sqlite3_user_data(context));
}

/* A view can have no parameters, so it gets the window from functions. */
static void define_time(struct database *database, const char *name,
                        const double *time_s)
{
    sqlite3_create_function(database->handle, name, 0,
                            SQLITE_UTF8 | SQLITE_DETERMINISTIC, (void *)time_s,
                            give_time, NULL, NULL);
}

int job_filter_apply(struct job_filter *filter, struct database *database)
{
    char sql[4096];
    char *end = sql;

    store_terms(filter, database);
    define_time(database, "window_from", &filter->from_time_s);
    define_time(database, "window_to", &filter->to_time_s);
    end = stpcpy(end, "CREATE TEMP VIEW picked AS SELECT *, ");
    end = stpcpy(end, filter->truncate ? truncated_sql : whole_sql);
    end = stpcpy(end, " FROM jobs WHERE 1");
    if (isfinite(filter->from_time_s))
        end = stpcpy(end, " AND end_time_s >= window_from()");
    if (isfinite(filter->to_time_s))
        end = stpcpy(end, " AND start_time_s < window_to()");
    for (int selector = 0; selector < SELECT_COUNT; selector++)
        if (filter->has[selector])
            end = stpcpy(stpcpy(end, " AND "), conditions[selector]);
    database_run(database, sql);
    pricing_make_view(&filter->pricing, database);
    database_run(database, usage_sql);
    stpcpy(stpcpy(sql, node_usage_sql),
           filter->has[SELECT_NODE] ? " AND node COLLATE NOCASE" IN_TERMS(node)
                                    : "");
    return database_run(database, sql);
}
