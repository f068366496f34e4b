#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "agg/cli/command.h"

static const struct jm_command *const commands[] = {
    NULL,
};

static int print_help(void)
{
    puts("Usage: joulemark COMMAND [OPTION]... [REPORT|JOBID]\n"
         "Say where a job's time and energy went.\n"
         "\n"
         "Commands:");
    for (size_t i = 0; commands[i]; i++)
        printf("  %-8s %s\n", commands[i]->name, commands[i]->purpose);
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
    for (size_t i = 0; commands[i]; i++) {
        if (strcasecmp(name, commands[i]->name) == 0)
            return commands[i]->run(argc, argv);
    }
    return jm_command_misused("", "unknown command '%s'", name);
}

/* A full disk often shows only when the last buffer is flushed. */
static int finish_output(int status)
{
    struct jm_error error;

    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    if (status != EXIT_SUCCESS)
        return status;
    jm_fail(&error, "cannot write to standard output: %s", strerror(errno));
    return jm_command_failed(&error);
}

int main(int argc, char **argv)
{
    /* Not LC_NUMERIC: a decimal comma would break CSV. */
    setlocale(LC_CTYPE, "");
    return finish_output(dispatch(argc - 1, argv + 1));
}
