#include <stdlib.h>

#include "agg/analysis/charge.h"
#include "agg/cli/support/energy_rows.h"
#include "agg/report/columns.h"

static const struct jm_column columns[] = {
    {"node", JM_KIND_TEXT},
    {"domain", JM_KIND_TEXT},
    {"index", JM_KIND_INTEGER},
    {"meter_j", JM_KIND_JOULES},
    {"job_j", JM_KIND_JOULES},
    {"others_j", JM_KIND_JOULES},
    {"idle_j", JM_KIND_JOULES},
    {"job_kwh", JM_KIND_NUMBER},
    {"power_w", JM_KIND_WATTS},
    {"measured_s", JM_KIND_SECONDS},
    {"unmeasured_s", JM_KIND_SECONDS},
    {"shared_s", JM_KIND_SECONDS},
    {"in_total", JM_KIND_FLAG},
    {"source", JM_KIND_TEXT},
    {"quality", JM_KIND_TEXT},
    {"meter_quality", JM_KIND_TEXT},
};

/* A GPU has one owner, however many jobs share its node. */
static int32_t job_quality(const struct report_meter *meter, double shared_s)
{
    return shared_s > 0 && meter->domain != JM_DOMAIN_GPU
               ? (int32_t)charge_share_quality(meter->job_j)
               : meter->quality;
}

static void get_row(const void *context, size_t row, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct report_meter *meter =
        (const struct report_meter *)rows->rows + row;
    const struct report_node *node =
        meter->node_row < 0 ? NULL : &rows->source.nodes[meter->node_row];
    double span_s = node ? node->end_time_s - node->start_time_s : NAN;
    double unmeasured_s = span_s - fmax(meter->measured_s, 0);
    double shared_s = node ? node->shared_s : NAN;
    int32_t quality = job_quality(meter, shared_s);

    *values++ = jm_node_value(&rows->source, meter->node_row);
    *values++ =
        jm_string(meter->domain < 0 ? "" : report_domain_name(meter->domain));
    *values++ = jm_natural(meter->index);
    *values++ = jm_figure(meter->total, meter->quality);
    *values++ = jm_figure(meter->job_j, quality);
    *values++ = jm_figure(meter->others_j, quality);
    *values++ = jm_figure(meter->idle_j, quality);
    *values++ = jm_figure(meter->job_j / CHARGE_JOULES_PER_KWH, quality);
    *values++ = jm_figure(meter->total / meter->measured_s, meter->quality);
    *values++ = jm_number(meter->measured_s);
    *values++ = jm_number(unmeasured_s < 0 ? 0 : unmeasured_s);
    *values++ = jm_number(shared_s);
    *values++ = jm_number(meter->in_total);
    *values++ = jm_string(meter->source);
    *values++ = jm_quality_value(quality);
    *values = jm_quality_value(meter->quality);
}

static void add_unmeasured(struct report_meter *row, int32_t node_row)
{
    column_clear_row(REPORT_METERS, row);
    row->node_row = node_row;
}

/* Beside nodes with meters, each node without gets a row that is missing, and
 * those that left no part get one together.
 */
static void *pick_energy_meters(const struct jm_source *source, size_t *count,
                                struct jm_error *error)
{
    size_t total = report_count(source->report, REPORT_METERS);
    int32_t node_count = (int32_t)report_count(source->report, REPORT_NODES);
    const struct report_meter *all =
        report_rows(source->report, REPORT_METERS, error);
    struct report_meter *picked;
    int32_t next_node = 0;

    if (!all)
        return NULL;
    picked = calloc(total + (size_t)node_count + 1, sizeof(*picked));
    if (!picked) {
        jm_fail(error, "not enough memory for %zu meters", total);
        return NULL;
    }
    *count = 0;
    for (size_t i = 0; i < total; i++) {
        if (all[i].kind != JM_METER_ENERGY)
            continue;
        for (; next_node <= all[i].node_row; next_node++)
            if (next_node < all[i].node_row)
                add_unmeasured(&picked[(*count)++], next_node);
        picked[(*count)++] = all[i];
    }
    for (; *count > 0 && next_node < node_count; next_node++)
        add_unmeasured(&picked[(*count)++], next_node);
    if (*count > 0 && source->job->node_count > node_count)
        add_unmeasured(&picked[(*count)++], JM_NONE);
    return picked;
}

static const struct jm_table_spec by_meter = {
    .table = {.columns = columns,
              .column_count = JM_COUNT(columns),
              .brief_format =
                  "node,domain,index,meter,job_j,others,idle,power,in_total",
              .get_row = get_row},
    .when_empty = JM_NO_ENERGY,
    .derive = pick_energy_meters,
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description =
            "List each node's energy meters: what each counted, and how that "
            "divides into\n"
            "this job, others and idle. Meters nest, so only those marked "
            "in_total add up\n"
            "to the job's energy. Each option below divides that, with a line "
            "for the rest.\n",
        .own_options =
            "      --by-step      a row for each step\n"
            "      --by-rank      a row for each rank\n"
            "      --by-phase     a row for each phase, without those within "
            "it\n",
        .example = "  joulemark energy 1234 --by-phase --sort=-energy\n",
        .specs = {[0] = &by_meter,
                  [JM_BY_STEP] = &jm_energy_by_step,
                  [JM_BY_RANK] = &jm_energy_by_rank,
                  [JM_BY_PHASE] = &jm_energy_by_phase},
    };

    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_energy = {
    .name = "energy",
    .purpose = "the job's energy by meter, step, rank or phase",
    .run = run,
};
