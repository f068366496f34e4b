#include <stdlib.h>

#include "agg/cli/listing.h"

static const struct jm_column columns[] = {
    {"node", JM_KIND_TEXT},          {"domain", JM_KIND_TEXT},
    {"index", JM_KIND_INTEGER},      {"meter_j", JM_KIND_JOULES},
    {"job_j", JM_KIND_JOULES},       {"power_w", JM_KIND_WATTS},
    {"measured_s", JM_KIND_SECONDS}, {"in_total", JM_KIND_FLAG},
    {"source", JM_KIND_TEXT},        {"quality", JM_KIND_TEXT},
};

static void get_row(const void *context, size_t row, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct report_meter *meter =
        (const struct report_meter *)rows->rows + row;

    *values++ = jm_node_value(&rows->source, meter->node_row);
    *values++ = jm_string(report_domain_name(meter->domain));
    *values++ = jm_natural(meter->index);
    *values++ = jm_figure(meter->total, meter->quality);
    *values++ = jm_estimate(meter->job_j, meter->quality != JM_QUALITY_MEASURED
                                              || meter->job_j != meter->total);
    *values++ = jm_figure(meter->total / meter->measured_s, meter->quality);
    *values++ = jm_number(meter->measured_s);
    *values++ = jm_number(meter->in_total);
    *values++ = jm_string(meter->source);
    *values = jm_quality_value(meter->quality);
}

/* The report's other meters count bytes and CPU time. */
static void *pick_energy_meters(const struct jm_source *source, size_t *count,
                                struct jm_error *error)
{
    size_t total = report_count(source->report, REPORT_METERS);
    const struct report_meter *all =
        report_rows(source->report, REPORT_METERS, error);
    struct report_meter *picked;

    if (!all)
        return NULL;
    picked = calloc(total + 1, sizeof(*picked));
    if (!picked) {
        jm_fail(error, "not enough memory for %zu meters", total);
        return NULL;
    }
    *count = 0;
    for (size_t i = 0; i < total; i++) {
        if (all[i].kind == JM_METER_ENERGY)
            picked[(*count)++] = all[i];
    }
    return picked;
}

static const struct jm_listing listing = {
    .table = {.columns = columns,
              .column_count = JM_COUNT(columns),
              .brief_format =
                  "node,domain,index,meter,job,power,in_total,source",
              .get_row = get_row},
    .when_empty =
        "energy is missing: no meter was read; 'joulemark show' says why",
    .derive = pick_energy_meters,
};

static int run(int argc, char **argv)
{
    static const struct jm_listing_command command = {
        .description = "List each node's energy meters: what each counted, and "
                       "the job's share.\n"
                       "Meters nest, so only those marked in_total add up to "
                       "the job's energy.\n",
        .example = "  joulemark energy 1234 --sort=-job\n",
        .listings = {&listing},
    };

    return jm_listing_run(&command, argc, argv);
}

const struct jm_command jm_command_energy = {
    .name = "energy",
    .purpose = "each energy meter, and the job's share of it",
    .run = run,
};
