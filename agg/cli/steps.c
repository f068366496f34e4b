#include "agg/cli/support/table_command.h"

static const struct jm_column columns[] = {
    {"step", JM_KIND_INTEGER},      {"state", JM_KIND_TEXT},
    {"exit_code", JM_KIND_INTEGER}, {"signal", JM_KIND_INTEGER},
    {"nodes", JM_KIND_INTEGER},     {"nodes_seen", JM_KIND_INTEGER},
    {"tasks", JM_KIND_INTEGER},     {"ranks", JM_KIND_INTEGER},
    {"start_time_s", JM_KIND_TIME}, {"end_time_s", JM_KIND_TIME},
    {"elapsed_s", JM_KIND_SECONDS}, {"cpu_s", JM_KIND_SECONDS},
    {"energy_j", JM_KIND_JOULES},   {"energy_quality", JM_KIND_TEXT},
    {"command", JM_KIND_TEXT},
};

static void get_row(const void *context, size_t row, struct jm_value *values)
{
    const struct jm_rows *rows = context;
    const struct report_step *step =
        (const struct report_step *)rows->rows + row;

    *values++ = jm_step_value(step->step);
    *values++ = jm_string(report_state_name(step->ending.state));
    *values++ = jm_natural(step->ending.exit_code);
    *values++ = jm_natural(step->ending.signal);
    *values++ = jm_natural(step->node_count);
    *values++ = jm_natural(step->nodes_seen);
    *values++ = jm_natural(step->task_count);
    *values++ = jm_natural(step->rank_count);
    *values++ = jm_number(step->start_time_s);
    *values++ = jm_number(step->end_time_s);
    *values++ = jm_number(step->elapsed_s);
    *values++ = jm_number(step->cpu_s);
    *values++ = jm_figure(step->energy_j, step->energy_quality);
    *values++ = jm_quality_value(step->energy_quality);
    *values = jm_string(step->command);
}

static const struct jm_table_spec spec = {
    .table = {.columns = columns,
              .column_count = JM_COUNT(columns),
              .brief_format =
                  "step,state,nodes,tasks,elapsed,energy,command%-26",
              .get_row = get_row},
    .when_empty = "the report has no steps",
    .report_table = REPORT_STEPS,
    .top_keys = "-elapsed",
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description = "List the job's steps.\n",
        .example =
            "  joulemark steps 1234 --format=step,exit_code,elapsed,command\n",
        .specs = {&spec},
    };

    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_steps = {
    .name = "steps",
    .purpose = "state, time and energy of each step",
    .run = run,
};
