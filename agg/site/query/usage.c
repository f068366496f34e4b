#include "agg/site/query/usage.h"

#include <string.h>
#include <strings.h>

#include "common/hostlist.h"

#define KEYS_LISTED_MAX 100
#define CORE_S "ifnull(core_s, cpus * elapsed_s)"
/* This is 0 if the group has only energy of the other quality, and missing if
 * it has none at all.
 */
#define SUM_OF(quality) "sum(used_j * (quality = '" quality "'))"
#define ONE_CURRENCY(sql)                                                      \
    "CASE WHEN min(used_currency) IS max(used_currency) THEN " sql " END"
#define LOCAL(format)                                                          \
    "strftime('" format "', to_s - 0.001, 'unixepoch', 'localtime')"

static const struct result_column job_columns[] = {
    STORED(job_id, INTEGER),
    EXACT(job, TEXT, USAGE_JOB_SQL),
    STORED(job_name, TEXT),
    STORED(application, TEXT),
    EXACT(user, TEXT, "ifnull(user, uid)"),
    STORED(uid, INTEGER),
    STORED(account, TEXT),
    STORED(partition, TEXT),
    STORED(cluster, TEXT),
    STORED(state, TEXT),
    STORED(exit_code, INTEGER),
    STORED(signal, INTEGER),
    EXACT(exit_status, TEXT,
          "CASE WHEN ifnull(exit_code, signal) IS NOT NULL THEN"
          " ifnull(exit_code, 0) || ':' || ifnull(signal, 0) END"),
    STORED(submit_time_s, TIME),
    EXACT(start_time_s, TIME, "from_s"),
    EXACT(end_time_s, TIME, "to_s"),
    EXACT(elapsed_s, SECONDS, "used_s"),
    STORED(nodes, INTEGER),
    STORED(cpus, INTEGER),
    STORED(node_list, TEXT),
    STORED(node_hours, NUMBER),
    STORED(core_hours, NUMBER),
    EXACT(cpu_s, SECONDS, "cpu_s * share"),
    OF_ENERGY(energy_j, JOULES, "used_j"),
    OF_ENERGY(energy_kwh, NUMBER, "used_j" USAGE_KWH),
    EXACT(energy_quality, TEXT,
          "CASE WHEN share < 1 THEN quality ELSE energy_quality END"),
    STORED(energy_partial, FLAG),
    STORED(energy_covers, TEXT),
    OF_ENERGY(power_w, WATTS, "used_j / used_s"),
    OF_ENERGY(cost, NUMBER, "used_cost"),
    EXACT(currency, TEXT, "used_currency"),
    OF_ENERGY(co2_kg, NUMBER, "used_co2_kg"),
    STORED(efficiency, SHARE),
    EXACT(cpu_efficiency, SHARE, "cpu_s / " CORE_S),
    ESTIMATE(wasted_j, JOULES, "wasted_j * energy_part"),
    ESTIMATE(wasted_core_hours, NUMBER, "wasted_core_hours * share"),
    EXACT(findings, TEXT,
          "(SELECT group_concat(rule, ' ') FROM findings WHERE job = id)"),
    STORED(complete, FLAG),
    STORED(simulated, FLAG),
    STORED(restart_count, INTEGER),
    STORED(array_job_id, INTEGER),
    STORED(array_task_id, INTEGER),
    EXACT(report, TEXT, USAGE_REPORT_SQL),
    STORED(qos, TEXT),
    STORED(wckey, TEXT),
    STORED(gpus, INTEGER),
    STORED(gpu_hours, NUMBER),
    EXACT(suspended_s, SECONDS, "suspended_s * share"),
    STORED(charge, TEXT),
    OF_ENERGY(node_charge_j, JOULES, "node_charge_j * energy_part"),
    ESTIMATE(share_charge_j, JOULES, "share_charge_j * energy_part"),
};

static const struct result_column key_columns[] = {
    EXACT(user, TEXT, "ifnull(user, uid)"),
    STORED(account, TEXT),
    STORED(partition, TEXT),
    STORED(job_name, TEXT),
    STORED(application, TEXT),
    STORED(state, TEXT),
    STORED(cluster, TEXT),
    STORED(qos, TEXT),
    STORED(wckey, TEXT),
    STORED(node, TEXT),
    /* A job that is cut at midnight ends on the day before. */
    EXACT(day, TEXT, LOCAL("%Y-%m-%d")),
    EXACT(month, TEXT, LOCAL("%Y-%m")),
};

static const struct result_column sum_columns[] = {
    EXACT(jobs, INTEGER, "count(*)"),
    EXACT(elapsed_s, SECONDS, "total(used_s)"),
    EXACT(node_hours, NUMBER, "total(node_hours)"),
    EXACT(core_hours, NUMBER, "sum(core_hours)"),
    OF_ENERGY(energy_j, JOULES, "sum(used_j)"),
    EXACT(measured_j, JOULES, SUM_OF("measured")),
    EXACT(estimated_j, JOULES, SUM_OF("estimated")),
    OF_ENERGY(energy_kwh, NUMBER, "sum(used_j)" USAGE_KWH),
    EXACT(measured_kwh, NUMBER, SUM_OF("measured") USAGE_KWH),
    EXACT(estimated_kwh, NUMBER, SUM_OF("estimated") USAGE_KWH),
    EXACT(missing_jobs, INTEGER, "total(used_j IS NULL)"),
    EXACT(partial_jobs, INTEGER, "total(energy_partial)"),
    EXACT(measured_node_hours, NUMBER,
          "total(node_hours * (quality = 'measured'))"),
    EXACT(estimated_node_hours, NUMBER,
          "total(node_hours * (quality = 'estimated'))"),
    EXACT(missing_node_hours, NUMBER, "total(node_hours * (used_j IS NULL))"),
    OF_ENERGY(cost, NUMBER, ONE_CURRENCY("sum(used_cost)")),
    EXACT(currency, TEXT, ONE_CURRENCY("min(used_currency)")),
    EXACT(unpriced_jobs, INTEGER, "total(used_cost IS NULL)"),
    OF_ENERGY(co2_kg, NUMBER, "sum(used_co2_kg)"),
    EXACT(efficiency, SHARE,
          "sum(efficiency * node_hours)"
          " / sum(node_hours * (efficiency IS NOT NULL))"),
    EXACT(cpu_efficiency, SHARE,
          "sum(cpu_s / " CORE_S " * core_hours)"
          " / sum(core_hours * (cpu_s IS NOT NULL))"),
    ESTIMATE(wasted_j, JOULES, "sum(wasted_j * energy_part)"),
    ESTIMATE(wasted_core_hours, NUMBER, "sum(wasted_core_hours * node_share)"),
    EXACT(simulated_jobs, INTEGER, "total(simulated)"),
    ESTIMATE(wasted_kwh, NUMBER, "sum(wasted_j * energy_part)" USAGE_KWH),
    EXACT(gpu_hours, NUMBER, "sum(gpu_hours)"),
    EXACT(unrated_co2_jobs, INTEGER, "total(used_co2_kg IS NULL)"),
    OF_ENERGY(node_charge_j, JOULES, "sum(node_charge_j * energy_part)"),
    ESTIMATE(share_charge_j, JOULES, "sum(share_charge_j * energy_part)"),
};

void usage_add_sums(struct result_set *rows)
{
    result_set_add_columns(rows, sum_columns, JM_COUNT(sum_columns));
}

static bool has_key(const struct usage *usage, const char *name)
{
    for (size_t i = 0; i < usage->key_count; i++)
        if (strcmp(usage->rows.plain[i].name, name) == 0)
            return true;
    return false;
}

static int add_key(const char *name, void *context, struct jm_error *error)
{
    struct usage *usage = context;

    if (strcasecmp(name, "name") == 0 || strcasecmp(name, "jobname") == 0)
        name = "job_name";
    for (size_t i = 0; i < JM_COUNT(key_columns); i++) {
        if (strcasecmp(name, key_columns[i].name) != 0)
            continue;
        if (!has_key(usage, key_columns[i].name)) {
            result_set_add_columns(&usage->rows, &key_columns[i], 1);
            usage->key_count++;
        }
        return 0;
    }
    return jm_fail(
        error,
        "cannot group by '%s': choose from user, account, "
        "partition, qos, wckey, job_name, application, state, cluster, node, "
        "day and month",
        name);
}

int usage_describe(struct usage *usage, const char *keys,
                   struct jm_error *error)
{
    char *end = usage->brief_format;

    usage->is_grouped = keys != NULL;
    usage->rows.table.brief_format = usage->brief_format;
    if (!keys) {
        result_set_add_columns(&usage->rows, job_columns,
                               JM_COUNT(job_columns));
        stpcpy(end, "job,job_name,user,account,state,nodes,elapsed,energy");
        return 0;
    }
    if (hostlist_expand(keys, KEYS_LISTED_MAX, add_key, usage, error) < 0)
        return -1;
    usage_add_sums(&usage->rows);
    for (size_t i = 0; i < usage->key_count; i++)
        end = stpcpy(stpcpy(end, usage->rows.plain[i].name), ",");
    stpcpy(end,
           "jobs,node_hours,core_hours,gpu_hours,measured_kwh,estimated_kwh,"
           "missing_jobs,cost,co2_kg");
    return 0;
}

int usage_fill(struct usage *usage, struct database *database, uint64_t wanted)
{
    char from[1024];
    char *end;

    if (!usage->is_grouped)
        return result_set_fill(&usage->rows, database, wanted,
                               USAGE_JOB_IS_ESTIMATED,
                               "usage ORDER BY +job_id, start_time_s, cluster");
    end = stpcpy(from, has_key(usage, "node") ? "node_usage" : "usage");
    for (size_t i = 0; i < usage->key_count; i++)
        end = stpcpy(stpcpy(end, i ? ", " : " GROUP BY "),
                     usage->rows.columns[i]->sql);
    return result_set_fill(&usage->rows, database, wanted,
                           USAGE_SUM_IS_ESTIMATED, from);
}
