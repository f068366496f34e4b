#include "agg/cli/support/stored_table.h"

static struct jm_value step_of(const struct jm_source *source, const void *row)
{
    const struct report_rank *rank = row;

    (void)source;
    return jm_step_value(rank->step);
}

static struct jm_value node_of(const struct jm_source *source, const void *row)
{
    const struct report_rank *rank = row;

    return jm_node_value(source, rank->node_row);
}

static struct jm_value mpi_share_of(const struct jm_source *source,
                                    const void *row)
{
    const struct report_rank *rank = row;

    (void)source;
    return jm_number(rank->mpi_s / rank->elapsed_s);
}

static struct jm_value last_call_of(const struct jm_source *source,
                                    const void *row)
{
    const struct report_rank *rank = row;

    return jm_call_value(source, rank->last_call_row);
}

static struct jm_value last_phase_of(const struct jm_source *source,
                                     const void *row)
{
    const struct report_rank *rank = row;

    return jm_phase_value(source, rank->last_phase_row);
}

static struct jm_value cpu_list_of(const struct jm_source *source,
                                   const void *row)
{
    const struct report_rank *rank = row;

    return jm_string(rank->binding_row < 0
                         ? NULL
                         : source->bindings[rank->binding_row].cpu_list);
}

/* Programs depend on this order. */
static const struct jm_stored_column columns[] = {
    {"step", .compute = step_of, .kind = JM_KIND_INTEGER},
    {.name = "rank"},
    {"node", .compute = node_of, .kind = JM_KIND_TEXT},
    {.name = "elapsed_s"},
    {.name = "compute_s"},
    {.name = "mpi_s"},
    {"mpi_share", .compute = mpi_share_of, .kind = JM_KIND_SHARE},
    {.name = "mpi_setup_s"},
    {.name = "cpu_s"},
    {.name = "peak_rss_bytes"},
    {.name = "mem_bw_bytes_per_s"},
    {.name = "mem_bw_quality"},
    {.name = "energy_j"},
    {.name = "energy_quality"},
    {"last_call", .compute = last_call_of, .kind = JM_KIND_TEXT},
    {"last_phase", .compute = last_phase_of, .kind = JM_KIND_TEXT},
    {.name = "last_peer"},
    {.name = "in_call_s"},
    {"collectives", .dataset = "collective_count"},
    {.name = "state"},
    {.name = "exit_code"},
    {.name = "signal"},
    {"world", .dataset = "world_row"},
    {.name = "task"},
    {.name = "pid"},
    {.name = "package"},
    {"cpu_list", .compute = cpu_list_of, .kind = JM_KIND_TEXT},
    {.name = "wait_s"},
    {.name = "cpu_wait_s"},
    {.name = "overhead_s"},
};

static struct jm_stored_table table = {
    .spec =
        {
            .table.brief_format =
                "step,rank,node,compute,mpi,peak_rss,mem_bw,energy",
            .default_keys = "step,rank",
            .when_empty = "the report has no ranks or tasks",
            .report_table = REPORT_RANKS,
            .top_keys = "-compute",
        },
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description =
            "List each MPI rank, or each task of a program without MPI.\n",
        .example = "  joulemark ranks 1234 --sort=-compute "
                   "--format=rank,node,compute,mpi\n",
        .own_options = "      --by-phase     a row for each rank and phase\n",
        .specs = {[0] = &table.spec, [JM_BY_PHASE] = &jm_rank_phases},
    };

    jm_stored_table_init(&table, columns, JM_COUNT(columns));
    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_ranks = {
    .name = "ranks",
    .purpose = "time, memory and energy of each rank",
    .run = run,
};
