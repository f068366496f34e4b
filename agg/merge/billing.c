#include "agg/merge/billing.h"

#include <math.h>
#include <string.h>

#include "agg/analysis/known.h"
#include "agg/rates/rate_file.h"

/* Slurm counts whole seconds, and a collector looks once a second. */
#define SUSPENSION_SLACK_S 2.0

void billing_set_attribute(struct job_tables *job, const char *key,
                           const char *value)
{
    struct report_job *row = &job->row;
    const struct {
        const char *key;
        const char **text;
        int64_t *count;
        double *seconds;
    } fields[] = {
        {JM_KEY_QOS, .text = &row->qos},
        {JM_KEY_WCKEY, .text = &row->wckey},
        {JM_KEY_CHARGE, .text = &row->charge},
        {JM_KEY_TARIFF_FILE, .text = &job->tariff_file},
        {JM_KEY_GRID_INTENSITY_FILE, .text = &job->grid_intensity_file},
        {JM_KEY_JOB_CPUS, .count = &row->allocated_cpus},
        {JM_KEY_JOB_GPUS, .count = &row->allocated_gpus},
        {JM_KEY_SUSPENDED, .seconds = &row->suspended_s},
        {JM_KEY_RUN, .seconds = &row->run_s},
        {JM_KEY_RESIZE_TIME, .seconds = &row->resize_time_s},
    };

    for (size_t i = 0; i < JM_COUNT(fields); i++) {
        if (strcmp(key, fields[i].key) != 0)
            continue;
        if (fields[i].text)
            *fields[i].text = job_text(job, value);
        else if (fields[i].count)
            *fields[i].count = part_decimal(value);
        else if (fields[i].seconds)
            *fields[i].seconds = part_amount((double)part_decimal(value));
    }
}

static struct charge_meter *find_meter(const struct node *node,
                                       enum jm_meter_kind kind,
                                       const struct jm_meter_bill *bill)
{
    for (size_t i = 0; i < node->meters.rows.count; i++) {
        struct charge_meter *meter = dict_at(&node->meters, i);

        if (meter->row.kind == (int32_t)kind && meter->row.channel == JM_NONE
            && meter->row.domain == (int32_t)bill->domain
            && meter->row.index == bill->index)
            return meter;
    }
    return NULL;
}

static void lessen(struct charge_meter *meter, double joules)
{
    struct charge_point *points = meter->points.items;
    double kept = 1 - charge_share(1, joules, meter->row.total);

    if (isnan(kept))
        return;
    meter->row.total *= kept;
    for (size_t i = 0; i < meter->points.count; i++)
        points[i].total *= kept;
}

void billing_settle_suspension(struct node *node)
{
    const struct jm_meter_bill *bills = node->bills.items;
    double slurm_s = node->job->row.suspended_s;
    double confirmed_s = slurm_s > 0 ? slurm_s + SUSPENSION_SLACK_S : 0;
    double refused = 1 - charge_share(1, confirmed_s, node->stopped_s);

    for (size_t i = 0; refused > 0 && i < node->bills.count; i++) {
        struct charge_meter *others =
            find_meter(node, JM_METER_OTHERS_ENERGY, &bills[i]);

        if (others)
            lessen(others, refused * part_amount(bills[i].stopped_j));
    }
    if (slurm_s > SUSPENSION_SLACK_S && !(node->stopped_s > 0))
        job_note(node->job, node->index, JM_TOPIC_ENERGY,
                 "the job had no task here while it was suspended, so it is "
                 "charged for that time",
                 "keep a step running on each node, or ask for a correction");
}

/* Each of a node's samplers has a row for each meter. */
static void add_bills(struct node *node, double *saving_j)
{
    const struct jm_meter_bill *bills = node->bills.items;

    for (size_t i = 0; i < node->meters.rows.count; i++) {
        const struct charge_meter *meter = dict_at(&node->meters, i);
        double least_w = NAN;

        for (size_t j = 0; meter->row.in_total && j < node->bills.count; j++) {
            if (bills[j].domain != (uint32_t)meter->row.domain
                || bills[j].index != meter->row.index)
                continue;
            least_w = fmin(least_w, part_amount(bills[j].least_w));
            known_add(saving_j, copysign(part_amount(fabs(bills[j].saving_j)),
                                         bills[j].saving_j));
        }
        known_add(&node->row.least_power_w, least_w);
    }
}

static void add_curve(struct node *node)
{
    const struct charge_point *points = node->charge.items;
    struct array curve = {0};

    for (size_t i = 0; i < node->charge.count; i++)
        job_append(node->job, &curve,
                   &(struct curve_point){points[i].time_s, points[i].total},
                   sizeof(struct curve_point), 1);
    curve_simplify(&curve);
    if (curve_sum_add(&node->job->energy_curve, &curve) < 0)
        node->job->out_of_memory = true;
    array_release(&curve);
}

void billing_add_node(struct node *node)
{
    struct report_job *job = &node->job->row;
    struct report_energy *energy = &node->row.energy;
    bool by_share = strcmp(job->charge, JM_CHARGE_SHARE) == 0;
    double saving_j = NAN;

    add_bills(node, &saving_j);
    add_curve(node);
    if (isnan(saving_j + energy->joules))
        return;
    if (by_share && saving_j != 0)
        energy->quality = JM_QUALITY_ESTIMATED;
    known_add(&job->node_charge_j,
              fmax(energy->joules + (by_share ? saving_j : 0), 0));
    known_add(&job->share_charge_j,
              fmax(energy->joules - (by_share ? 0 : saving_j), 0));
}

/* A job from before the file's first row keeps the fixed rate. */
static void apply_file(struct job_tables *job, const char *path,
                       enum rate_kind kind, const struct array *curve)
{
    struct report_job *row = &job->row;
    double *rate =
        kind == RATE_PRICE ? &row->price_per_kwh : &row->co2_kg_per_kwh;
    struct rate_table table = {0};
    struct jm_error error;

    if (!path || !*path || isnan(row->energy.joules))
        return;
    if (rate_file_read(&table, path, kind, &error) < 0) {
        *rate = NAN;
        job_note(job, JM_NONE, REPORT_TOPIC_RATES,
                 part_clean_text(error.text, sizeof(error.text)),
                 "tell the administrator");
    } else if (row->start_time_s >= rate_table_start_s(&table)) {
        *rate = rate_table_mean(&table, curve->items, curve->count,
                                row->start_time_s, row->end_time_s);
        if (*table.currency)
            row->currency = job_text(job, table.currency);
        if (isnan(*rate))
            job_note(job, JM_NONE, REPORT_TOPIC_RATES,
                     "the site has no rate yet for some of the job's time",
                     "'joulemark acct' applies it once it is there");
    }
    rate_table_release(&table);
}

void billing_finish(struct job_tables *job)
{
    const struct curve_point *points;
    struct array curve = {0};

    if (curve_sum_finish(&job->energy_curve, &curve) < 0)
        job->out_of_memory = true;
    points = curve.items;
    for (size_t i = 0; i < curve.count; i++)
        writer_add(job->writer, REPORT_ENERGY_POINTS,
                   &(struct report_energy_point){points[i].time_s
                                                     - job->row.start_time_s,
                                                 points[i].joules});
    if (charge_was_suspended(&job->row))
        job_note(job, JM_NONE, REPORT_TOPIC_SUSPENSION,
                 "the job was suspended, and the ranks' times include that",
                 "run it without a pause to have its use of resources judged");
    apply_file(job, job->tariff_file, RATE_PRICE, &curve);
    apply_file(job, job->grid_intensity_file, RATE_CARBON, &curve);
    array_release(&curve);
}
