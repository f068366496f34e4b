#include "agg/site/archive/extract.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "agg/analysis/highlights.h"
#include "agg/analysis/sizing.h"
#include "agg/findings/findings.h"
#include "agg/site/archive/allocation.h"
#include "agg/site/archive/metered.h"
#include "agg/view/json.h"
#include "common/array.h"

/* A job that has less of a node than this says little about its power. */
#define WHOLE_NODE_MIN_SHARE 0.99
/* Over less time than this, differences between nodes are noise. */
#define COMPARE_MIN_S 1.0
#define FINDINGS_MAX 8

struct extraction {
    struct report *report;
    const struct report_node *nodes;
    size_t node_count;
    bool has_ranks;
    bool out_of_memory;
};

/* A figure of each node, as a sum and what it is divided by. */
struct mean {
    double sum;
    double weight;
};

static void put(struct extraction *from, json_t *object, const char *name,
                json_t *value)
{
    from->out_of_memory |= json_object_set_new(object, name, value) < 0;
}

static void put_number(struct extraction *from, json_t *object,
                       const char *name, double value)
{
    if (isfinite(value))
        put(from, object, name, json_real(value));
}

static void put_integer(struct extraction *from, json_t *object,
                        const char *name, int64_t value)
{
    if (value >= 0)
        put(from, object, name, json_integer(value));
}

static void put_text(struct extraction *from, json_t *object, const char *name,
                     const char *text)
{
    if (*text)
        put(from, object, name, jm_json_string(text));
}

static void put_energy(struct extraction *from, json_t *object,
                       struct report_energy energy)
{
    put_number(from, object, "energy_j", energy.joules);
    put_text(from, object, "energy_quality",
             report_quality_name(energy.quality));
}

static json_t *add_object(struct extraction *from, json_t *array)
{
    json_t *object = json_object();

    if (json_array_append_new(array, object) == 0)
        return object;
    from->out_of_memory = true;
    return NULL;
}

static void put_identity(struct extraction *from, json_t *object)
{
    const struct report_job *job = report_job(from->report);

    put_text(from, object, "cluster", job->cluster);
    put_integer(from, object, "job_id", job->job_id);
    put_integer(from, object, "restart_count", job->restart_count);
    put_integer(from, object, "array_job_id", job->array_job_id);
    put_integer(from, object, "array_task_id", job->array_task_id);
    put_integer(from, object, "uid", job->uid);
    put_text(from, object, "user", job->user);
    put_text(from, object, "account", job->account);
    put_text(from, object, "partition", job->partition);
    put_text(from, object, "qos", job->qos);
    put_text(from, object, "wckey", job->wckey);
    put_text(from, object, "job_name", job->name);
    put_text(from, object, "node_list", job->node_list);
    put_text(from, object, "state", report_state_name(job->ending.state));
    put_integer(from, object, "exit_code", job->ending.exit_code);
    put_integer(from, object, "signal", job->ending.signal);
    put_number(from, object, "submit_time_s", job->submit_time_s);
    put_number(from, object, "start_time_s", job->start_time_s);
    put_number(from, object, "end_time_s", job->end_time_s);
}

static void put_usage(struct extraction *from, json_t *object)
{
    const struct report_job *job = report_job(from->report);
    struct allocation held =
        allocation_of_job(job, from->nodes, from->node_count);

    put_integer(from, object, "nodes", job->node_count);
    put_integer(from, object, "cpus", held.cpus);
    put_integer(from, object, "gpus", job->allocated_gpus);
    put_number(from, object, "elapsed_s", held.elapsed_s);
    put_number(from, object, "suspended_s", job->suspended_s);
    put_number(from, object, "node_s", held.node_s);
    put_number(from, object, "core_s", held.core_s);
    put_integer(from, object, "complete", job->complete);
    put_integer(from, object, "simulated", *job->sysroot != '\0');
    put_number(from, object, "cpu_s", job->cpu_s);
    put_energy(from, object, job->energy);
    put_integer(from, object, "energy_partial", job->energy.partial);
    put_text(from, object, "energy_covers", job->energy_covers);
    put_number(from, object, "cost", job->cost);
    put_text(from, object, "currency", job->currency);
    put_number(from, object, "co2_kg", job->co2_kg);
    put_number(from, object, "pue", isnan(job->pue) ? 1 : job->pue);
    put_number(from, object, "price_per_kwh", job->price_per_kwh);
    put_number(from, object, "co2_kg_per_kwh", job->co2_kg_per_kwh);
    put_text(from, object, "charge", job->charge);
    put_number(from, object, "node_charge_j", job->node_charge_j);
    put_number(from, object, "share_charge_j", job->share_charge_j);
}

/* As times and running sums in turn. A constant power needs no curve. Releases
 * the points.
 */
static void put_curve(struct extraction *from, json_t *object,
                      struct array *curve)
{
    const struct curve_point *points = curve->items;
    json_t *numbers = curve->count > 2 ? json_array() : NULL;

    for (size_t i = 0; numbers && i < curve->count; i++)
        if (isfinite(points[i].time_s + points[i].joules))
            from->out_of_memory |=
                json_array_append_new(numbers, json_real(points[i].time_s)) < 0
                || json_array_append_new(numbers, json_real(points[i].joules))
                       < 0;
    if (curve->count > 2)
        put(from, object, "curve", numbers);
    array_release(curve);
}

static int put_job_curve(struct extraction *from, json_t *object,
                         struct jm_error *error)
{
    struct array curve = {0};
    int result = metered_job_curve(from->report, &curve, error);

    put_curve(from, object, &curve);
    return result;
}

/* What reconciliation and node-hours need of each node. */
static int put_node_usage(struct extraction *from, json_t *nodes,
                          struct jm_error *error)
{
    const struct report_job *job = report_job(from->report);
    double cpus_if_unknown =
        allocation_unknown_cpus(job, from->nodes, from->node_count);

    for (size_t i = 0; i < from->node_count; i++) {
        const struct report_node *row = &from->nodes[i];
        struct allocation held = allocation_of_node(job, row, cpus_if_unknown);
        json_t *node = json_array_get(nodes, i);
        struct metered_node metered;

        if (metered_node(from->report, row, (int32_t)i, &metered, error) < 0)
            return -1;
        put_number(from, node, "start_time_s", row->start_time_s);
        put_number(from, node, "end_time_s", row->end_time_s);
        put_number(from, node, "node_s", held.node_s);
        put_number(from, node, "core_s", held.core_s);
        put_number(from, node, "meter_j", metered.common_j);
        put_number(from, node, "private_j", metered.private_j);
        put_number(from, node, "least_w", row->least_power_w);
        put_curve(from, node, &metered.curve);
    }
    return 0;
}

static int compare_numbers(const void *left, const void *right)
{
    return ARRAY_ORDER(*(const double *)left, *(const double *)right);
}

/* Gives each node that has the figure its ratio to the median of the nodes. Of
 * an even number, the lower middle one counts, so that two can be compared.
 */
static void put_ratios(struct extraction *from, json_t *nodes, const char *name,
                       const struct mean *means)
{
    double *sorted = calloc(from->node_count + 1, sizeof(*sorted));
    size_t count = 0;

    from->out_of_memory |= !sorted;
    for (size_t i = 0; sorted && i < from->node_count; i++)
        if (means[i].weight > 0 && means[i].sum > 0)
            sorted[count++] = means[i].sum / means[i].weight;
    if (count >= 2) {
        qsort(sorted, count, sizeof(*sorted), compare_numbers);
        for (size_t i = 0; i < from->node_count; i++)
            if (means[i].weight > 0 && means[i].sum > 0)
                put_number(from, json_array_get(nodes, i), name,
                           means[i].sum / means[i].weight
                               / sorted[(count - 1) / 2]);
    }
    free(sorted);
}

/* The share of its time that a node's ranks computed. In a job whose ranks wait
 * for each other it is highest on the slowest node, and unlike the time itself
 * it does not depend on which steps a node ran.
 */
static int measure_compute(struct extraction *from, struct mean *means,
                           struct jm_error *error)
{
    const struct report_rank *ranks =
        report_rows(from->report, REPORT_RANKS, error);

    for (size_t i = 0; ranks && i < report_count(from->report, REPORT_RANKS);
         i++) {
        const struct report_rank *rank = &ranks[i];

        if (rank->world_row >= 0 && rank->compute_s >= 0
            && rank->elapsed_s >= COMPARE_MIN_S) {
            means[rank->node_row].sum += rank->compute_s;
            means[rank->node_row].weight += rank->elapsed_s;
        }
    }
    return ranks ? 0 : -1;
}

static int measure_power(struct extraction *from, struct mean *means,
                         struct jm_error *error)
{
    const struct report_meter *meters =
        report_rows(from->report, REPORT_METERS, error);

    for (size_t i = 0; meters && i < report_count(from->report, REPORT_METERS);
         i++) {
        const struct report_meter *meter = &meters[i];
        struct mean *mean = &means[meter->node_row];

        if (!meter->in_total)
            continue;
        mean->weight = 1;
        mean->sum +=
            meter->measured_s >= COMPARE_MIN_S
                    && meter->job_j >= WHOLE_NODE_MIN_SHARE * meter->total
                ? meter->total / meter->measured_s
                : NAN;
    }
    return meters ? 0 : -1;
}

static int put_nodes(struct extraction *from, json_t *nodes,
                     struct jm_error *error)
{
    struct mean *compute = calloc(2 * from->node_count + 1, sizeof(*compute));
    struct mean *power;
    int result;

    from->out_of_memory |= !compute;
    if (!compute)
        return 0;
    power = compute + from->node_count;
    for (size_t i = 0; i < from->node_count; i++) {
        json_t *node = add_object(from, nodes);

        put_text(from, node, "node", from->nodes[i].name);
        put_energy(from, node, from->nodes[i].energy);
    }
    result = from->has_ranks && measure_compute(from, compute, error) < 0
                 ? -1
                 : measure_power(from, power, error);
    put_ratios(from, nodes, "compute_ratio", compute);
    put_ratios(from, nodes, "power_ratio", power);
    free(compute);
    return result;
}

static void put_application(struct extraction *from, json_t *object,
                            const struct jm_source *source)
{
    char name[NAME_MAX + 1];

    highlight_application(source, name);
    put_text(from, object, "application", name);
}

static void put_request(struct extraction *from, json_t *object,
                        const struct jm_source *source)
{
    put_number(from, object, "time_limit_s", source->job->time_limit_s);
    put_number(from, object, "memory_request_bytes",
               sizing_memory_request_bytes(source));
    put_number(from, object, "memory_peak_bytes",
               highlight_memory_peak_bytes(source));
}

static void put_blame(struct extraction *from, json_t *row,
                      const struct finding *finding)
{
    json_t *node = json_array_get(json_object_get(row, "nodes"),
                                  (size_t)finding->node_row);

    if (node
        && (strcmp(finding->rule, "slow_node") == 0
            || (strcmp(finding->rule, "straggler") == 0
                && !json_object_get(node, "blamed_by"))))
        put_text(from, node, "blamed_by", finding->rule);
}

/* Findings overlap, so the job's waste is the largest of theirs. A mere upper
 * bound is no waste. Keeps the first of each rule.
 */
static void put_diagnosis(struct extraction *from, json_t *row,
                          const struct diagnosis *diagnosis)
{
    json_t *job = json_object_get(row, "job");
    json_t *findings = json_object_get(row, "findings");
    const char *rules[FINDINGS_MAX];
    double energy_j = report_job(from->report)->energy.joules;
    double wasted_j = NAN, wasted_core_hours = NAN;
    bool hung = false;
    size_t count = 0;

    for (size_t i = 0; i < diagnosis->finding_count; i++) {
        const struct finding *finding = &diagnosis->findings[i];
        bool is_new = count < FINDINGS_MAX;
        json_t *object;

        if (!finding->is_upper_bound) {
            wasted_j = fmax(wasted_j, finding->joules);
            wasted_core_hours = fmax(wasted_core_hours, finding->core_hours);
        }
        hung |= strcmp(finding->rule, "hang") == 0;
        put_blame(from, row, finding);
        for (size_t j = 0; j < count; j++)
            is_new &= strcmp(rules[j], finding->rule) != 0;
        if (!is_new)
            continue;
        rules[count++] = finding->rule;
        object = add_object(from, findings);
        put_text(from, object, "rule", finding->rule);
        if (!finding->is_upper_bound)
            put_number(from, object, "wasted_j", finding->joules);
        put_text(from, object, "message", finding->message);
        put_text(from, object, "action", finding->action);
    }
    put_number(from, job, "wasted_j",
               wasted_j > energy_j ? energy_j : wasted_j);
    put_number(from, job, "wasted_core_hours", wasted_core_hours);
    put_integer(from, job, "hung", hung);
    put_number(from, job, "efficiency", diagnosis->efficiency.parallel);
}

static int put_findings(struct extraction *from, json_t *row,
                        const struct jm_source *source, struct jm_error *error)
{
    struct diagnosis diagnosis;

    /* A bad line leaves its default, and is no reason to lose a job. */
    if (findings_diagnose(source, &jm_site_config()->config, &diagnosis, error)
        < 0)
        return -1;
    put_diagnosis(from, row, &diagnosis);
    findings_release(&diagnosis);
    return 0;
}

int extract_row(const struct jm_source *source, json_t *row,
                struct jm_error *error)
{
    struct extraction from = {
        .report = source->report,
        .nodes = source->nodes,
        .node_count = report_count(source->report, REPORT_NODES),
        .has_ranks = source->ranks != NULL,
    };

    put(&from, row, "job", json_object());
    put(&from, row, "nodes", json_array());
    put(&from, row, "findings", json_array());
    put_identity(&from, json_object_get(row, "job"));
    put_application(&from, json_object_get(row, "job"), source);
    put_request(&from, json_object_get(row, "job"), source);
    put_usage(&from, json_object_get(row, "job"));
    if (put_nodes(&from, json_object_get(row, "nodes"), error) < 0
        || put_node_usage(&from, json_object_get(row, "nodes"), error) < 0
        || put_job_curve(&from, json_object_get(row, "job"), error) < 0
        || (from.has_ranks && put_findings(&from, row, source, error) < 0))
        return -1;
    if (from.out_of_memory)
        return jm_fail(error, "not enough memory for an accounting row");
    return 0;
}
