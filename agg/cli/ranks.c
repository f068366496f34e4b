#include "agg/cli/support/table_command.h"

static const struct jm_column columns[] = {
    {"step", JM_KIND_INTEGER},
    {"rank", JM_KIND_INTEGER},
    {"node", JM_KIND_TEXT},
    {"elapsed_s", JM_KIND_SECONDS},
    {"compute_s", JM_KIND_SECONDS},
    {"mpi_s", JM_KIND_SECONDS},
    {"mpi_share", JM_KIND_SHARE},
    {"mpi_setup_s", JM_KIND_SECONDS},
    {"cpu_s", JM_KIND_SECONDS},
    {"peak_rss_bytes", JM_KIND_BYTES},
    {"mem_bw_bytes_per_s", JM_KIND_BYTES_PER_S},
    {"mem_bw_quality", JM_KIND_TEXT},
    {"energy_j", JM_KIND_JOULES},
    {"energy_quality", JM_KIND_TEXT},
    {"last_call", JM_KIND_TEXT},
    {"last_phase", JM_KIND_TEXT},
    {"last_peer", JM_KIND_INTEGER},
    {"in_call_s", JM_KIND_SECONDS},
    {"collectives", JM_KIND_INTEGER},
    {"state", JM_KIND_TEXT},
    {"exit_code", JM_KIND_INTEGER},
    {"signal", JM_KIND_INTEGER},
    {"world", JM_KIND_INTEGER},
    {"task", JM_KIND_INTEGER},
    {"pid", JM_KIND_INTEGER},
    {"package", JM_KIND_INTEGER},
    {"cpu_list", JM_KIND_TEXT},
    {"wait_s", JM_KIND_SECONDS},
    {"cpu_wait_s", JM_KIND_SECONDS},
    {"overhead_s", JM_KIND_SECONDS},
};

static void get_row(const void *context, size_t row, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct report_rank *rank =
        (const struct report_rank *)rows->rows + row;
    const char *cpu_list =
        rank->binding_row < 0
            ? NULL
            : rows->source.bindings[rank->binding_row].cpu_list;

    *values++ = jm_step_value(rank->step);
    *values++ = jm_natural(rank->rank);
    *values++ = jm_node_value(&rows->source, rank->node_row);
    *values++ = jm_number(rank->elapsed_s);
    *values++ = jm_number(rank->compute_s);
    *values++ = jm_number(rank->mpi_s);
    *values++ = jm_number(rank->mpi_s / rank->elapsed_s);
    *values++ = jm_number(rank->mpi_setup_s);
    *values++ = jm_number(rank->cpu_s);
    *values++ = jm_number(rank->peak_rss_bytes);
    *values++ = jm_figure(rank->mem_bw_bytes_per_s, rank->mem_bw_quality);
    *values++ = jm_quality_value(rank->mem_bw_quality);
    *values++ = jm_figure(rank->energy_j, rank->energy_quality);
    *values++ = jm_quality_value(rank->energy_quality);
    *values++ = jm_call_value(&rows->source, rank->last_call_row);
    *values++ = jm_phase_value(&rows->source, rank->last_phase_row);
    *values++ = jm_natural(rank->last_peer);
    *values++ = jm_number(rank->in_call_s);
    *values++ = jm_natural(rank->collective_count);
    *values++ = jm_string(report_state_name(rank->ending.state));
    *values++ = jm_natural(rank->ending.exit_code);
    *values++ = jm_natural(rank->ending.signal);
    *values++ = jm_natural(rank->world_row);
    *values++ = jm_natural(rank->task);
    *values++ = jm_natural(rank->pid);
    *values++ = jm_natural(rank->package);
    *values++ = jm_string(cpu_list);
    *values++ = jm_figure(rank->wait_s, JM_QUALITY_ESTIMATED);
    *values++ = jm_number(rank->cpu_wait_s);
    *values = jm_estimate(rank->overhead_s, true);
}

static const struct jm_table_spec spec = {
    .table = {.columns = columns,
              .column_count = JM_COUNT(columns),
              .brief_format =
                  "step,rank,node,compute,mpi,peak_rss,mem_bw,energy",
              .get_row = get_row},
    .default_keys = "step,rank",
    .when_empty = "the report has no ranks or tasks",
    .report_table = REPORT_RANKS,
    .top_keys = "-compute",
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description =
            "List each MPI rank, or each task of a program without MPI.\n",
        .example = "  joulemark ranks 1234 --sort=-compute "
                   "--format=rank,node,compute,mpi\n",
        .own_options = "      --by-phase     a row for each rank and phase\n",
        .specs = {[0] = &spec, [JM_BY_PHASE] = &jm_rank_phases},
    };

    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_ranks = {
    .name = "ranks",
    .purpose = "time, memory and energy of each rank",
    .run = run,
};
