#include "agg/cli/support/table_command.h"

#define NO_COUNTERS "the report has no such counters"

static const struct jm_column columns[] = {
    {"event", JM_KIND_TEXT},
    {"value", JM_KIND_NUMBER},
    {"unit", JM_KIND_TEXT},
    {"quality", JM_KIND_TEXT},
};

static struct jm_value *get_values(const struct report_event *event,
                                   double value, int32_t quality,
                                   struct jm_value *values)
{
    *values++ = jm_string(event->name);
    *values++ = jm_figure(value, quality);
    *values++ = jm_string(event->unit);
    *values++ = jm_quality_value(quality);
    return values;
}

static void get_row(const void *context, size_t row, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct report_event *event =
        (const struct report_event *)rows->rows + row;

    get_values(event, event->value, event->quality, values);
}

static const struct jm_table_spec totals = {
    .table = {.columns = columns,
              .column_count = JM_COUNT(columns),
              .brief_format = "event,value,unit,quality",
              .get_row = get_row},
    .when_empty = NO_COUNTERS,
    .report_table = REPORT_EVENTS,
};

static struct jm_value *get_rank(const struct jm_source *source, int32_t row,
                                 struct jm_value *values)
{
    const struct report_rank *rank = &source->ranks[row];

    *values++ = jm_step_value(rank->step);
    *values++ = jm_natural(rank->rank);
    *values++ = jm_node_value(source, rank->node_row);
    return values;
}

static const struct jm_column rank_columns[] = {
    {"step", JM_KIND_INTEGER}, {"rank", JM_KIND_INTEGER},
    {"node", JM_KIND_TEXT},    {"event", JM_KIND_TEXT},
    {"value", JM_KIND_NUMBER}, {"unit", JM_KIND_TEXT},
    {"quality", JM_KIND_TEXT}, {"coverage", JM_KIND_SHARE},
};

static void get_rank_row(const void *context, size_t row,
                         struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct report_rank_counter *counter =
        (const struct report_rank_counter *)rows->rows + row;

    values = get_rank(&rows->source, counter->rank_row, values);
    values = get_values(&rows->source.events[counter->event_row],
                        counter->value, counter->quality, values);
    *values = jm_number(counter->coverage);
}

static const struct jm_table_spec by_rank = {
    .table = {.columns = rank_columns,
              .column_count = JM_COUNT(rank_columns),
              .brief_format = "step,rank,event,value,unit,quality,coverage",
              .get_row = get_rank_row},
    .default_keys = "step,rank",
    .when_empty = NO_COUNTERS,
    .report_table = REPORT_RANK_COUNTERS,
};

static const struct jm_column phase_columns[] = {
    {"step", JM_KIND_INTEGER}, {"rank", JM_KIND_INTEGER},
    {"node", JM_KIND_TEXT},    {"phase", JM_KIND_TEXT},
    {"event", JM_KIND_TEXT},   {"value", JM_KIND_NUMBER},
    {"unit", JM_KIND_TEXT},    {"quality", JM_KIND_TEXT},
};

static void get_phase_row(const void *context, size_t row,
                          struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct report_phase_counter *counter =
        (const struct report_phase_counter *)rows->rows + row;

    values = get_rank(&rows->source, counter->rank_row, values);
    *values++ = jm_phase_value(&rows->source, counter->phase_row);
    get_values(&rows->source.events[counter->event_row], counter->value,
               counter->quality, values);
}

static const struct jm_table_spec by_phase = {
    .table = {.columns = phase_columns,
              .column_count = JM_COUNT(phase_columns),
              .brief_format = "step,rank,phase,event,value,unit",
              .get_row = get_phase_row},
    .default_keys = "step,rank",
    .when_empty = NO_COUNTERS,
    .report_table = REPORT_PHASE_COUNTERS,
};

static const struct jm_column cpu_columns[] = {
    {"step", JM_KIND_INTEGER}, {"node", JM_KIND_TEXT},
    {"cpu", JM_KIND_INTEGER},  {"event", JM_KIND_TEXT},
    {"value", JM_KIND_NUMBER}, {"unit", JM_KIND_TEXT},
    {"quality", JM_KIND_TEXT}, {"coverage", JM_KIND_SHARE},
};

static void get_cpu_row(const void *context, size_t row,
                        struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct report_cpu_counter *counter =
        (const struct report_cpu_counter *)rows->rows + row;

    *values++ = jm_step_value(counter->step);
    *values++ = jm_node_value(&rows->source, counter->node_row);
    *values++ = jm_natural(counter->cpu);
    values = get_values(&rows->source.events[counter->event_row],
                        counter->value, counter->quality, values);
    *values = jm_number(counter->coverage);
}

static const struct jm_table_spec by_cpu = {
    .table = {.columns = cpu_columns,
              .column_count = JM_COUNT(cpu_columns),
              .brief_format = "step,node,cpu,event,value,unit,quality,coverage",
              .get_row = get_cpu_row},
    .default_keys = "step,node,cpu",
    .when_empty = "nothing was counted by CPU; use --joulemark-scope=cpu",
    .report_table = REPORT_CPU_COUNTERS,
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description = "List what the counters that follow the ranks counted, "
                       "summed over the ranks.\n",
        .own_options =
            "      --by-rank      a row for each rank and event\n"
            "      --by-phase     a row for each rank, phase and event\n"
            "      --by-cpu       the events of scope=cpu, and node-wide "
            "ones\n",
        .example = "  joulemark counters 1234 --by-phase --csv\n",
        .specs = {[0] = &totals,
                  [JM_BY_RANK] = &by_rank,
                  [JM_BY_CPU] = &by_cpu,
                  [JM_BY_PHASE] = &by_phase,
                  [JM_BY_RANK | JM_BY_PHASE] = &by_phase},
    };

    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_counters = {
    .name = "counters",
    .purpose = "what was counted, by rank and phase",
    .run = run,
};
