#include "agg/cli/support/stored_table.h"

static struct jm_value step_of(const struct jm_source *source, const void *row)
{
    const struct report_step *step = row;

    (void)source;
    return jm_step_value(step->step);
}

/* Programs depend on this order. */
static const struct jm_stored_column columns[] = {
    {"step", .compute = step_of, .kind = JM_KIND_INTEGER},
    {.name = "state"},
    {.name = "exit_code"},
    {.name = "signal"},
    {"nodes", .dataset = "node_count"},
    {.name = "nodes_seen"},
    {"tasks", .dataset = "task_count"},
    {"ranks", .dataset = "rank_count"},
    {.name = "start_time_s"},
    {.name = "end_time_s"},
    {.name = "elapsed_s"},
    {.name = "cpu_s"},
    {.name = "energy_j"},
    {.name = "energy_quality"},
    {.name = "command"},
};

static struct jm_stored_table table = {
    .spec =
        {
            .table.brief_format =
                "step,state,nodes,tasks,elapsed,energy,command%-26",
            .when_empty = "the report has no steps",
            .report_table = REPORT_STEPS,
            .top_keys = "-elapsed",
        },
};

static int run(int argc, char **argv)
{
    static const struct jm_table_command command = {
        .description = "List the job's steps.\n",
        .example =
            "  joulemark steps 1234 --format=step,exit_code,elapsed,command\n",
        .specs = {&table.spec},
    };

    jm_stored_table_init(&table, columns, JM_COUNT(columns));
    return jm_table_command_run(&command, argc, argv);
}

const struct jm_command jm_command_steps = {
    .name = "steps",
    .purpose = "state, time and energy of each step",
    .run = run,
};
