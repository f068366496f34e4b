#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "agg/cli/support/command.h"
#include "jm/spelling.h"

static const struct jm_command *const commands[] = {
    &jm_command_show,      &jm_command_findings, &jm_command_functions,
    &jm_command_stacks,    &jm_command_threads,  &jm_command_ranks,
    &jm_command_phases,    &jm_command_calls,    &jm_command_sizes,
    &jm_command_peers,     &jm_command_counters, &jm_command_energy,
    &jm_command_nodes,     &jm_command_gpus,     &jm_command_steps,
    &jm_command_bandwidth, &jm_command_traffic,  &jm_command_series,
    &jm_command_diff,      &jm_command_compare,  &jm_command_export,
    &jm_command_html,      &jm_command_merge,    &jm_command_run,
    &jm_command_events,    &jm_command_doctor,   &jm_command_acct,
    &jm_command_site,      &jm_command_archive,  &jm_command_statement,
    &jm_command_writeback,
};

static int print_help(void)
{
    puts("Usage: joulemark COMMAND [OPTION]... [REPORT|JOBID]\n"
         "Say where a job's time and energy went.\n"
         "\n"
         "Commands:");
    for (size_t i = 0; i < JM_COUNT(commands); i++)
        printf("  %-10s %s\n", commands[i]->name, commands[i]->purpose);
    puts("\n"
         "Options:\n"
         "  -h, --help     show this help, or after a command its own\n"
         "  -V, --version  show the version\n"
         "\n"
         "Example:\n"
         "  srun --joulemark -n 4 ./solver\n"
         "  joulemark show 1234");
    return EXIT_SUCCESS;
}

static int refuse_command(const char *name)
{
    const char *names[JM_COUNT(commands)];
    const char *nearest;

    if (name[0] == '-')
        return jm_command_misused("", "a command is needed before %s", name);
    for (size_t i = 0; i < JM_COUNT(commands); i++)
        names[i] = commands[i]->name;
    nearest = jm_nearest(name, names, JM_COUNT(names));
    if (nearest)
        return jm_command_misused(
            "", "unknown command '%s' (did you mean '%s'?)", name, nearest);
    return jm_command_misused("", "unknown command '%s'", name);
}

static int run_command(const struct jm_command *command, int argc, char **argv)
{
    if (JM_WITH_COLLECTOR || !command->needs_collector)
        return command->run(argc, argv);
    jm_command_say("this Joulemark was built without libpfm4, and only reads "
                   "reports: for '%s', install libpfm4 and build it again",
                   command->name);
    return EXIT_FAILURE;
}

static int dispatch(int argc, char **argv)
{
    const char *name = argv[0];

    if (argc < 1)
        return jm_command_misused("", "a command is needed");
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0)
        return print_help();
    if (strcmp(name, "--version") == 0 || strcmp(name, "-V") == 0) {
        puts("joulemark " JM_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < JM_COUNT(commands); i++) {
        if (strcasecmp(name, commands[i]->name) == 0)
            return run_command(commands[i], argc, argv);
    }
    return refuse_command(name);
}

int main(int argc, char **argv)
{
    return jm_command_main(dispatch, argc, argv);
}
