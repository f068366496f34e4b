#include "agg/site/query/metrics.h"

#include <stdlib.h>
#include <string.h>

#include "agg/site/archive/archive.h"
#include "agg/site/query/overview.h"
#include "agg/view/text.h"
#include "common/temp_file.h"

#define LABELS_MAX 3
#define LABEL(name) STORED(name, TEXT)
#define VALUE(sql) EXACT(value, NUMBER, sql)
#define BY_ACCOUNT "usage GROUP BY cluster, account"
#define OF_ACCOUNT LABEL(cluster), LABEL(account)

/* Sums over a moving window can fall, so none is a counter. */
struct gauge {
    const char *name;
    const char *help;
    const char *from;
    struct result_column columns[1 + LABELS_MAX]; /* the value comes first */
};

static const struct gauge gauges[METRICS_COUNT] = {
    {"jobs",
     "Jobs that ran in the window.",
     BY_ACCOUNT ", state",
     {VALUE("count(*)"), OF_ACCOUNT, LABEL(state)}},
    {"energy_joules",
     "Energy of the jobs, measured or estimated.",
     BY_ACCOUNT ", quality",
     {VALUE("sum(used_j)"), OF_ACCOUNT, LABEL(quality)}},
    {"node_seconds",
     "Node time of the jobs, by the quality of their energy.",
     BY_ACCOUNT ", quality",
     {VALUE("sum(node_hours) * 3600"), OF_ACCOUNT, LABEL(quality)}},
    {"cost",
     "Cost of the energy of the jobs that have a price.",
     BY_ACCOUNT ", used_currency",
     {VALUE("sum(used_cost)"), OF_ACCOUNT,
      EXACT(currency, TEXT, "used_currency")}},
    {"co2_grams",
     "CO2 of the energy of the jobs that have a rate.",
     BY_ACCOUNT,
     {VALUE("1000 * sum(used_co2_kg)"), OF_ACCOUNT}},
    {"wasted_energy_joules",
     "Estimate of what acting on the jobs' findings would save.",
     BY_ACCOUNT,
     {VALUE("sum(wasted_j * energy_part)"), OF_ACCOUNT}},
    {"lost_energy_joules",
     "Energy of the jobs that failed, timed out or hung.",
     "usage WHERE " OVERVIEW_OUTCOME " IS NOT NULL"
     " GROUP BY cluster, " OVERVIEW_OUTCOME,
     {VALUE("sum(used_j)"), LABEL(cluster),
      EXACT(outcome, TEXT, OVERVIEW_OUTCOME)}},
    {"slow_node_compute_ratio",
     "Compute time of a node that keeps straggling, against its peers'.",
     OVERVIEW_OF_SLOW_NODES,
     {VALUE("avg(compute_ratio)"), LABEL(cluster), LABEL(node)}},
    {"hungry_node_power_ratio",
     "Power of a node that keeps drawing more, against its peers'.",
     OVERVIEW_OF_HIGH_POWER_NODES,
     {VALUE("avg(power_ratio)"), LABEL(cluster), LABEL(node)}},
    {"last_job_timestamp_seconds",
     "When the latest of the jobs ended.",
     "usage GROUP BY cluster",
     {VALUE("max(end_time_s)"), LABEL(cluster)}},
};

int metrics_fill(struct metrics *metrics, struct database *database)
{
    for (size_t i = 0; i < METRICS_COUNT; i++) {
        const struct result_column *columns = gauges[i].columns;

        for (size_t j = 0; j <= LABELS_MAX && columns[j].name; j++)
            result_set_add_columns(&metrics->gauges[i], &columns[j], 1);
        if (result_set_fill(&metrics->gauges[i], database, RESULT_ALL_COLUMNS,
                            "0", gauges[i].from)
            < 0)
            return -1;
    }
    return 0;
}

void metrics_release(struct metrics *metrics)
{
    for (size_t i = 0; i < METRICS_COUNT; i++)
        result_set_release(&metrics->gauges[i]);
}

static int write_label(const char *name, const char *untrusted, FILE *out)
{
    char *text = jm_text_harmless(untrusted ? untrusted : "");

    if (!text)
        return -1;
    fprintf(out, "%s=\"", name);
    for (const char *letter = text; *letter; letter++) {
        if (*letter == '"' || *letter == '\\')
            putc('\\', out);
        putc(*letter, out);
    }
    putc('"', out);
    free(text);
    return 0;
}

/* A missing value has no sample. */
static int write_gauge(const struct gauge *gauge, const struct jm_table *table,
                       FILE *out)
{
    fprintf(out, "# HELP joulemark_%s %s\n# TYPE joulemark_%s gauge\n",
            gauge->name, gauge->help, gauge->name);
    for (size_t row = 0; row < table->row_count; row++) {
        struct jm_value values[JM_COLUMNS_MAX];

        table->get_row(table->source, row, values);
        if (jm_value_is_missing(values[0]))
            continue;
        fprintf(out, "joulemark_%s", gauge->name);
        for (size_t i = 1; i < table->column_count; i++) {
            putc(i == 1 ? '{' : ',', out);
            if (write_label(table->columns[i].name, values[i].text, out) < 0)
                return -1;
        }
        fprintf(out, "} %.15g\n", values[0].number);
    }
    return ferror(out) ? -1 : 0;
}

static int write_gauges(const void *context, FILE *out)
{
    const struct metrics *metrics = context;

    for (size_t i = 0; i < METRICS_COUNT; i++)
        if (write_gauge(&gauges[i], &metrics->gauges[i].table, out) < 0)
            return -1;
    return 0;
}

int metrics_save(const struct metrics *metrics, const char *path,
                 struct jm_error *error)
{
    int result = strcmp(path, "-") == 0
                     ? write_gauges(metrics, stdout)
                     : temp_file_save(path, write_gauges, metrics);

    return result < 0 ? archive_fail(error, "write", path) : 0;
}
