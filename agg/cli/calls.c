#include "agg/analysis/efficiency.h"
#include "agg/cli/support/call_sums.h"
#include "agg/cli/support/table_command.h"

#define NO_CALLS "the report has no MPI calls"

static const struct jm_column columns[] = {
    {"call", JM_KIND_TEXT},         {"ranks", JM_KIND_INTEGER},
    {"count", JM_KIND_INTEGER},     {"bytes", JM_KIND_BYTES},
    {"time_s", JM_KIND_SECONDS},    {"time_per_call_s", JM_KIND_SECONDS},
    {"time_quality", JM_KIND_TEXT}, {"time_max_s", JM_KIND_SECONDS},
    {"mpi_share", JM_KIND_SHARE},   {"wait_s", JM_KIND_SECONDS},
    {"share", JM_KIND_SHARE},
};

static double time_share(const struct jm_rows *rows, size_t row)
{
    const struct report_call *calls = rows->rows;

    return efficiency_time_share(rows->source.job, calls[row].time_s);
}

static void get_row(const void *context, size_t row, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct report_call *call =
        (const struct report_call *)rows->rows + row;

    *values++ = jm_string(call->name);
    *values++ = jm_natural(call->rank_count);
    *values++ = jm_natural(call->count);
    *values++ = jm_natural(call->bytes);
    *values++ = jm_figure(call->time_s, call->time_quality);
    *values++ =
        jm_figure(call->time_s / (double)call->count, call->time_quality);
    *values++ = jm_quality_value(call->time_quality);
    *values++ = jm_figure(call->time_max_s, call->time_quality);
    *values++ =
        jm_figure(call->time_s / rows->source.job->mpi_s, call->time_quality);
    *values++ = jm_figure(call->wait_s, JM_QUALITY_ESTIMATED);
    *values = jm_figure(time_share(rows, row), call->time_quality);
}

static const struct jm_table_spec totals = {
    .table = {.columns = columns,
              .column_count = JM_COUNT(columns),
              .brief_format = "call,count,bytes,time,time_per_call,share,wait",
              .get_row = get_row},
    .default_keys = "-time",
    .when_empty = NO_CALLS,
    .report_table = REPORT_CALLS,
    .time_share = time_share,
};

static const struct jm_column rank_columns[] = {
    {"step", JM_KIND_INTEGER},      {"rank", JM_KIND_INTEGER},
    {"node", JM_KIND_TEXT},         {"call", JM_KIND_TEXT},
    {"count", JM_KIND_INTEGER},     {"bytes", JM_KIND_BYTES},
    {"time_s", JM_KIND_SECONDS},    {"time_per_call_s", JM_KIND_SECONDS},
    {"time_quality", JM_KIND_TEXT},
};

static void get_rank_row(const void *context, size_t row,
                         struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct jm_call_sum *sum =
        (const struct jm_call_sum *)rows->rows + row;

    *values++ = jm_step_value(sum->step);
    *values++ = jm_natural(sum->rank);
    *values++ = jm_node_value(&rows->source, sum->node_row);
    *values++ = jm_call_value(&rows->source, sum->call_row);
    *values++ = jm_natural(sum->count);
    *values++ = jm_natural(sum->bytes);
    *values++ = jm_figure(sum->time_s, sum->time_quality);
    *values++ = jm_figure(sum->time_s / (double)sum->count, sum->time_quality);
    *values = jm_quality_value(sum->time_quality);
}

static void *sum_by_rank(const struct jm_source *source, size_t *count,
                         struct jm_error *error)
{
    return jm_call_sums(source, JM_BY_RANK, count, error);
}

static const struct jm_table_spec by_rank = {
    .table = {.columns = rank_columns,
              .column_count = JM_COUNT(rank_columns),
              .brief_format = "step,rank,call,count,bytes,time,time_per_call",
              .get_row = get_rank_row},
    .default_keys = "step,rank,-time",
    .when_empty = NO_CALLS,
    .derive = sum_by_rank,
    .top_keys = "-time",
};

static const struct jm_column phase_columns[] = {
    {"phase", JM_KIND_TEXT},        {"call", JM_KIND_TEXT},
    {"count", JM_KIND_INTEGER},     {"bytes", JM_KIND_BYTES},
    {"time_s", JM_KIND_SECONDS},    {"time_per_call_s", JM_KIND_SECONDS},
    {"time_quality", JM_KIND_TEXT},
};

static void get_phase_row(const void *context, size_t row,
                          struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct jm_call_sum *sum =
        (const struct jm_call_sum *)rows->rows + row;

    *values++ = jm_phase_value(&rows->source, sum->phase_row);
    *values++ = jm_call_value(&rows->source, sum->call_row);
    *values++ = jm_natural(sum->count);
    *values++ = jm_natural(sum->bytes);
    *values++ = jm_figure(sum->time_s, sum->time_quality);
    *values++ = jm_figure(sum->time_s / (double)sum->count, sum->time_quality);
    *values = jm_quality_value(sum->time_quality);
}

static void *sum_by_phase(const struct jm_source *source, size_t *count,
                          struct jm_error *error)
{
    return jm_call_sums(source, JM_BY_PHASE, count, error);
}

static const struct jm_table_spec by_phase = {
    .table = {.columns = phase_columns,
              .column_count = JM_COUNT(phase_columns),
              .brief_format = "phase,call,count,bytes,time",
              .get_row = get_phase_row},
    .default_keys = "phase,-time",
    .when_empty = NO_CALLS,
    .derive = sum_by_phase,
    .top_keys = "-time",
    .exclusive_phases = true,
};

static const struct jm_column both_columns[] = {
    {"step", JM_KIND_INTEGER},
    {"rank", JM_KIND_INTEGER},
    {"node", JM_KIND_TEXT},
    {"phase", JM_KIND_TEXT},
    {"call", JM_KIND_TEXT},
    {"count", JM_KIND_INTEGER},
    {"bytes", JM_KIND_BYTES},
    {"time_s", JM_KIND_SECONDS},
    {"time_per_call_s", JM_KIND_SECONDS},
    {"time_quality", JM_KIND_TEXT},
};

static void get_both_row(const void *context, size_t row,
                         struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct jm_call_sum *sum =
        (const struct jm_call_sum *)rows->rows + row;

    *values++ = jm_step_value(sum->step);
    *values++ = jm_natural(sum->rank);
    *values++ = jm_node_value(&rows->source, sum->node_row);
    *values++ = jm_phase_value(&rows->source, sum->phase_row);
    *values++ = jm_call_value(&rows->source, sum->call_row);
    *values++ = jm_natural(sum->count);
    *values++ = jm_natural(sum->bytes);
    *values++ = jm_figure(sum->time_s, sum->time_quality);
    *values++ = jm_figure(sum->time_s / (double)sum->count, sum->time_quality);
    *values = jm_quality_value(sum->time_quality);
}

static void *sum_by_both(const struct jm_source *source, size_t *count,
                         struct jm_error *error)
{
    return jm_call_sums(source, JM_BY_RANK | JM_BY_PHASE, count, error);
}

static const struct jm_table_spec by_both = {
    .table = {.columns = both_columns,
              .column_count = JM_COUNT(both_columns),
              .brief_format = "step,rank,phase,call,count,bytes,time",
              .get_row = get_both_row},
    .when_empty = NO_CALLS,
    .derive = sum_by_both,
    .top_keys = "-time",
    .exclusive_phases = true,
};

static const struct jm_column site_columns[] = {
    {"call", JM_KIND_TEXT},       {"function", JM_KIND_TEXT},
    {"object", JM_KIND_TEXT},     {"file", JM_KIND_TEXT},
    {"line", JM_KIND_INTEGER},    {"time_s", JM_KIND_SECONDS},
    {"mpi_share", JM_KIND_SHARE},
};

static void get_site_row(const void *context, size_t row,
                         struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct report_call_site *site =
        (const struct report_call_site *)rows->rows + row;
    int32_t quality = rows->source.calls[site->call_row].time_quality;

    *values++ = jm_call_value(&rows->source, site->call_row);
    *values++ = jm_string(site->place.function);
    *values++ = jm_string(site->place.object);
    *values++ = jm_string(site->place.file);
    *values++ = jm_natural(site->place.line);
    *values++ = jm_figure(site->time_s, quality);
    *values = jm_figure(site->time_s / rows->source.job->mpi_s, quality);
}

static const struct jm_table_spec by_site = {
    .table = {.columns = site_columns,
              .column_count = JM_COUNT(site_columns),
              .brief_format = "call,time,function,file,line",
              .get_row = get_site_row},
    .default_keys = "-time",
    .when_empty = "the report has no call sites",
    .report_table = REPORT_CALL_SITES,
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description = "List the MPI functions that the job called, summed "
                       "over ranks and phases.\n"
                       "Bytes are those sent.\n",
        .own_options =
            "      --by-rank      a row for each rank and function\n"
            "      --by-phase     a row for each phase and function\n"
            "      --by-site      a row for each line that made slow calls\n",
        .example = "  joulemark calls 1234 --by-rank --csv > calls.csv\n",
        .specs = {[0] = &totals,
                  [JM_BY_SITE] = &by_site,
                  [JM_BY_RANK] = &by_rank,
                  [JM_BY_PHASE] = &by_phase,
                  [JM_BY_RANK | JM_BY_PHASE] = &by_both},
    };

    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_calls = {
    .name = "calls",
    .purpose = "count, bytes and time of each MPI function",
    .run = run,
};
