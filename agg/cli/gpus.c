#include "agg/cli/support/stored_table.h"

static struct jm_value node_of(const struct jm_source *source, const void *row)
{
    const struct report_gpu *gpu = row;

    return jm_string(source->nodes[gpu->node_row].name);
}

/* Programs depend on this order. */
static const struct jm_stored_column columns[] = {
    {"node", .compute = node_of, .kind = JM_KIND_TEXT},
    {.name = "index"},
    {.name = "utilization"},
    {.name = "sm_activity"},
    {.name = "tensor_activity"},
    {.name = "memory_peak_bytes"},
    {.name = "memory_total_bytes"},
    {.name = "energy_j"},
    {.name = "energy_quality"},
    {.name = "power_w"},
    {.name = "measured_s"},
    {.name = "ranks"},
    {.name = "model"},
    {.name = "uuid"},
    {.name = "pci_address"},
};

static struct jm_stored_table table = {
    .spec =
        {
            .table.brief_format =
                "node,index,utilization,memory_peak,energy,power,ranks",
            .when_empty = "the report has no GPUs",
            .report_table = REPORT_GPUS,
            .top_keys = "-energy",
        },
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description = "List the job's GPUs, with how busy each was and the "
                       "ranks that used it.\n",
        .example = "  joulemark gpus 1234 --sort=utilization\n"
                   "  joulemark gpus 1234 "
                   "--format=node,index,model,sm_activity,tensor_activity\n",
        .specs = {&table.spec},
    };

    jm_stored_table_init(&table, columns, JM_COUNT(columns));
    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_gpus = {
    .name = "gpus",
    .purpose = "utilization, memory and energy of each GPU",
    .run = run,
};
