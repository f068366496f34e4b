#include "agg/cli/support/probe_rows.h"

#define OPTION_ALL (JM_OPTION_SYSROOT + 1)

static const struct jm_column columns[JM_EVENT_CELL_COUNT] = {
    [JM_EVENT_NAME] = {"name", JM_KIND_TEXT},
    [JM_EVENT_KIND] = {"kind", JM_KIND_TEXT},
    [JM_EVENT_PRESET] = {"preset", JM_KIND_TEXT},
    [JM_EVENT_ALIASES] = {"aliases", JM_KIND_TEXT},
    [JM_EVENT_UNIT] = {"unit", JM_KIND_TEXT},
    [JM_EVENT_STATUS] = {"status", JM_KIND_TEXT},
    [JM_EVENT_DESCRIPTION] = {"description", JM_KIND_TEXT},
};

static struct jm_probe_rows probe = JM_PROBE_ROWS(JM_PROBE_EVENTS, columns);

static int take_option(int code, const char *value)
{
    if (code == OPTION_ALL)
        probe.task = JM_PROBE_ALL_EVENTS;
    else if (code == JM_OPTION_SYSROOT)
        probe.sysroot = value;
    else
        return jm_command_misused(
            "events",
            "it takes no '%s'; `joulemark counters` shows "
            "what a job counted",
            value);
    return 0;
}

static int fetch(struct jm_rows *rows, struct jm_error *error)
{
    return jm_probe_rows_fetch(&probe, rows, error);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"all", no_argument, NULL, OPTION_ALL},
        {"sysroot", required_argument, NULL, JM_OPTION_SYSROOT},
        {0},
    };
    static const struct jm_row_provider provider = {options, take_option,
                                                    fetch};
    static const struct jm_table_spec spec = {
        .table = {.columns = columns,
                  .column_count = JM_COUNT(columns),
                  .brief_format = "name,preset,status,description",
                  .get_row = jm_probe_rows_get},
        .when_empty = "this node counts no events; 'joulemark doctor' says why",
    };
    static const struct jm_table_command command = {
        .description = "List the events and groups that this node can count, "
                       "for --joulemark-events.\n",
        .own_options = "      --all          also those that it lacks, its "
                       "PMUs' and libpfm4's\n" JM_SYSROOT_HELP,
        .example = "  srun joulemark events\n",
        .specs = {&spec},
        .provider = &provider,
    };
    int status = jm_table_command_run(&command, argc, argv);

    jm_probe_rows_release(&probe);
    return status;
}

const struct jm_command jm_command_events = {
    .name = "events",
    .purpose = "the events that this node can count",
    .run = run,
    .needs_collector = true,
};
