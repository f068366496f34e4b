#include "agg/analysis/efficiency.h"
#include "agg/cli/support/table_command.h"

#define NO_PHASES                                                              \
    "the report has no phases; a program marks them with "                     \
    "joulemark_phase_begin() and joulemark_phase_end()"

static const struct jm_column columns[] = {
    {"phase", JM_KIND_TEXT},
    {"ranks", JM_KIND_INTEGER},
    {"count", JM_KIND_INTEGER},
    {"time_s", JM_KIND_SECONDS},
    {"time_mean_s", JM_KIND_SECONDS},
    {"time_min_s", JM_KIND_SECONDS},
    {"time_max_s", JM_KIND_SECONDS},
    {"slowest_rank", JM_KIND_INTEGER},
    {"mpi_s", JM_KIND_SECONDS},
    {"mpi_share", JM_KIND_SHARE},
    {"energy_j", JM_KIND_JOULES},
    {"energy_quality", JM_KIND_TEXT},
    {"automatic", JM_KIND_FLAG},
    {"repeats", JM_KIND_NUMBER},
    {"time_per_repeat_s", JM_KIND_SECONDS},
    {"mem_bw_bytes_per_s", JM_KIND_BYTES_PER_S},
};

static void get_row(const void *context, size_t row, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct report_phase *phase =
        (const struct report_phase *)rows->rows + row;
    int32_t slowest = phase->slowest_rank_row;

    *values++ = jm_string(phase->path);
    *values++ = jm_natural(phase->rank_count);
    *values++ = jm_natural(phase->count);
    *values++ = jm_number(phase->time_s);
    *values++ = jm_number(phase->time_s / phase->rank_count);
    *values++ = jm_number(phase->time_min_s);
    *values++ = jm_number(phase->time_max_s);
    *values++ =
        jm_natural(slowest < 0 ? JM_NONE : rows->source.ranks[slowest].rank);
    *values++ = jm_number(phase->mpi_s);
    *values++ = jm_number(phase->mpi_s / phase->time_s);
    *values++ = jm_figure(phase->energy_j, phase->energy_quality);
    *values++ = jm_quality_value(phase->energy_quality);
    *values++ = jm_number(phase->origin == JM_PHASE_AUTOMATIC);
    *values++ = jm_number((double)phase->count / phase->rank_count);
    *values++ = jm_number(phase->time_s / (double)phase->count);
    *values = jm_figure(phase->mem_bytes / phase->time_s, phase->mem_quality);
}

static double time_share(const struct jm_rows *rows, size_t row)
{
    const struct report_phase *phases = rows->rows;

    return efficiency_time_share(rows->source.job, phases[row].time_s);
}

static const struct jm_table_spec totals = {
    .table = {.columns = columns,
              .column_count = JM_COUNT(columns),
              .brief_format = "phase,count,time_mean,time_max,mpi_share,energy",
              .get_row = get_row},
    .when_empty = NO_PHASES,
    .report_table = REPORT_PHASES,
    .time_share = time_share,
    .top_keys = "-time",
};

static const struct jm_column rank_columns[] = {
    {"step", JM_KIND_INTEGER},
    {"rank", JM_KIND_INTEGER},
    {"node", JM_KIND_TEXT},
    {"phase", JM_KIND_TEXT},
    {"count", JM_KIND_INTEGER},
    {"time_s", JM_KIND_SECONDS},
    {"compute_s", JM_KIND_SECONDS},
    {"mpi_s", JM_KIND_SECONDS},
    {"mpi_share", JM_KIND_SHARE},
    {"energy_j", JM_KIND_JOULES},
    {"energy_quality", JM_KIND_TEXT},
    {"time_per_repeat_s", JM_KIND_SECONDS},
    {"mem_bw_bytes_per_s", JM_KIND_BYTES_PER_S},
    {"mem_bw_quality", JM_KIND_TEXT},
};

static void get_rank_row(const void *context, size_t row,
                         struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct report_rank_phase *phase =
        (const struct report_rank_phase *)rows->rows + row;
    const struct report_rank *rank = &rows->source.ranks[phase->rank_row];
    int32_t quality =
        isnan(phase->energy_j) ? JM_QUALITY_MISSING : rank->energy_quality;

    *values++ = jm_step_value(rank->step);
    *values++ = jm_natural(rank->rank);
    *values++ = jm_node_value(&rows->source, rank->node_row);
    *values++ = jm_phase_value(&rows->source, phase->phase_row);
    *values++ = jm_natural(phase->count);
    *values++ = jm_number(phase->time_s);
    *values++ = jm_number(phase->time_s - phase->mpi_s);
    *values++ = jm_number(phase->mpi_s);
    *values++ = jm_number(phase->mpi_s / phase->time_s);
    *values++ = jm_figure(phase->energy_j, quality);
    *values++ = jm_quality_value(quality);
    *values++ = jm_number(phase->time_s / (double)phase->count);
    *values++ = jm_figure(phase->mem_bytes / phase->time_s, phase->mem_quality);
    *values = jm_quality_value(phase->mem_quality);
}

const struct jm_table_spec jm_rank_phases = {
    .table = {.columns = rank_columns,
              .column_count = JM_COUNT(rank_columns),
              .brief_format = "step,rank,phase,count,time,mpi,energy",
              .get_row = get_rank_row},
    .default_keys = "step,rank",
    .when_empty = NO_PHASES,
    .report_table = REPORT_RANK_PHASES,
    .top_keys = "-time",
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description = "List the program's phases, summed over the ranks. A "
                       "phase includes those\n"
                       "within it, which are named outer/inner.\n",
        .own_options = "      --by-rank      a row for each rank and phase\n",
        .example = "  joulemark phases 1234 --by-rank --sort=phase,-time\n",
        .specs = {[0] = &totals, [JM_BY_RANK] = &jm_rank_phases},
    };

    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_phases = {
    .name = "phases",
    .purpose = "time and energy of each phase",
    .run = run,
};
