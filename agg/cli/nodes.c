#include "agg/cli/support/table_command.h"

static const struct jm_column columns[] = {
    {"node", JM_KIND_TEXT},           {"ranks", JM_KIND_INTEGER},
    {"cpus", JM_KIND_INTEGER},        {"memory_limit_bytes", JM_KIND_BYTES},
    {"start_time_s", JM_KIND_TIME},   {"end_time_s", JM_KIND_TIME},
    {"watched_s", JM_KIND_SECONDS},   {"energy_j", JM_KIND_JOULES},
    {"energy_quality", JM_KIND_TEXT}, {"energy_partial", JM_KIND_FLAG},
    {"power_w", JM_KIND_WATTS},       {"complete", JM_KIND_FLAG},
    {"interval_s", JM_KIND_SECONDS},  {"collector_cpu_s", JM_KIND_SECONDS},
    {"cpu_model", JM_KIND_TEXT},
};

static void get_row(const void *context, size_t row, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct report_node *node =
        (const struct report_node *)rows->rows + row;

    *values++ = jm_string(node->name);
    *values++ = jm_natural(node->rank_count);
    *values++ = jm_natural(node->allocated_cpus);
    *values++ = jm_natural(node->memory_limit_bytes);
    *values++ = jm_number(node->start_time_s);
    *values++ = jm_number(node->end_time_s);
    *values++ = jm_number(node->watched_s);
    *values++ = jm_figure(node->energy.joules, node->energy.quality);
    *values++ = jm_quality_value(node->energy.quality);
    *values++ = jm_number(node->energy.partial);
    *values++ =
        jm_figure(node->energy.joules / node->watched_s, node->energy.quality);
    *values++ = jm_number(node->complete);
    *values++ = jm_number(node->interval_s);
    *values++ = jm_number(node->collector_cpu_s);
    *values = jm_string(node->cpu_model);
}

static const struct jm_table_spec spec = {
    .table = {.columns = columns,
              .column_count = JM_COUNT(columns),
              .brief_format = "node,ranks,cpus,watched,energy,power,complete",
              .get_row = get_row},
    .when_empty = "the report has no nodes",
    .report_table = REPORT_NODES,
    .top_keys = "-energy",
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description = "List the nodes that sent data, each with the job's "
                       "energy on it.\n",
        .example = "  joulemark nodes 1234 --sort=-energy\n",
        .specs = {&spec},
    };

    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_nodes = {
    .name = "nodes",
    .purpose = "ranks, energy and power of each node",
    .run = run,
};
