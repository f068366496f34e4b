#include "agg/cli/support/stored_table.h"

static struct jm_value power_w_of(const struct jm_source *source,
                                  const void *row)
{
    const struct report_node *node = row;

    (void)source;
    return jm_figure(node->energy.joules / node->watched_s,
                     node->energy.quality);
}

/* Programs depend on this order. */
static const struct jm_stored_column columns[] = {
    {"node", .dataset = "name"},
    {"ranks", .dataset = "rank_count"},
    {"cpus", .dataset = "allocated_cpus"},
    {.name = "memory_limit_bytes"},
    {.name = "start_time_s"},
    {.name = "end_time_s"},
    {.name = "watched_s"},
    {.name = "energy_j"},
    {.name = "energy_quality"},
    {.name = "energy_partial"},
    {"power_w", .compute = power_w_of, .kind = JM_KIND_WATTS},
    {.name = "complete"},
    {.name = "interval_s"},
    {.name = "collector_cpu_s"},
    {.name = "cpu_model"},
};

static struct jm_stored_table table = {
    .spec =
        {
            .table.brief_format =
                "node,ranks,cpus,watched,energy,power,complete",
            .when_empty = "the report has no nodes",
            .report_table = REPORT_NODES,
            .top_keys = "-energy",
        },
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description = "List the nodes that sent data, each with the job's "
                       "energy on it. Network and\n"
                       "file-system traffic is that of the whole node, with "
                       "any other jobs on it.\n",
        .example = "  joulemark nodes 1234 --sort=-energy\n"
                   "  joulemark nodes 1234 "
                   "--format=node,net_received,net_sent,fs_read,fs_write\n",
        .specs = {&table.spec},
    };

    jm_stored_table_init(&table, columns, JM_COUNT(columns));
    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_nodes = {
    .name = "nodes",
    .purpose = "ranks, energy, power and traffic of each node",
    .run = run,
};
