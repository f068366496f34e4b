#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agg/cli/support/command.h"
#include "agg/cli/support/opening.h"
#include "agg/cli/support/operand.h"
#include "agg/cli/support/saving.h"
#include "agg/cli/support/selection.h"
#include "agg/cli/support/trace.h"

static int print_help(void)
{
    puts("Usage: joulemark export [OPTION]... REPORT|PARTS|JOBID\n"
         "Write each rank's phases and each node's series as a trace for "
         "Perfetto.\n"
         "\n"
         "Options:\n"
         "  -o, --output=FILE  where to write it (default: standard output)\n"
         "      --step=LIST    only these steps: 0,2-4,batch\n"
         "      --rank=LIST    only these ranks: 0-15,64\n"
         "      --node=LIST    only the ranks on these nodes: n[1-4],n9\n"
         "  -h, --help         show this help\n"
         "\n"
         "Example:\n"
         "  joulemark export 1234 --rank=0-63 -o trace.json");
    return EXIT_SUCCESS;
}

static int save(const struct jm_source *source, const char *path,
                struct jm_error *error)
{
    FILE *out = fopen(path, "we");
    int result = out ? jm_trace_write(source, out, error) : 0;
    bool written = out && !ferror(out);

    if ((out && fclose(out) != 0) || !written)
        return jm_fail(error, "cannot write %s: %s", path, strerror(errno));
    return result;
}

struct request {
    struct sandbox_report found;
    struct jm_selection *selection;
};

static int write_trace(void *context, const char *path, struct jm_error *error)
{
    struct request *request = context;
    struct jm_source source;
    int result;

    if (jm_operand_open_found(&request->found, 1, error) < 0
        || jm_source_load(&source, request->found.report, error) < 0)
        return -1;
    result = jm_selection_apply(request->selection, false, &source, error);
    if (result == 0)
        result = strcmp(path, JM_STANDARD_OUTPUT) == 0
                     ? jm_trace_write(&source, stdout, error)
                     : save(&source, path, error);
    jm_source_close(&source);
    return result;
}

static int export(const char *operand, const char *path,
                  struct jm_selection *selection, struct jm_error *error)
{
    struct request request = {.selection = selection};

    if (jm_operand_find(operand, &request.found, error) < 0)
        return -1;
    if (jm_operand_guard(operand, path, error) < 0) {
        report_close(request.found.report);
        return -1;
    }
    return jm_save(
        &(struct jm_saving){path, &request.found, 1, write_trace, &request},
        error);
}

static int run_with(struct jm_selection *selection, int argc, char **argv)
{
    static const struct option options[] = {
        {"help", no_argument, NULL, 'h'},
        {"node", required_argument, NULL, JM_OPTION_LONG_ONLY + JM_FILTER_NODE},
        {"output", required_argument, NULL, 'o'},
        {"rank", required_argument, NULL, JM_OPTION_LONG_ONLY + JM_FILTER_RANK},
        {"step", required_argument, NULL, JM_OPTION_LONG_ONLY + JM_FILTER_STEP},
        {0},
    };
    const char *output = NULL, *operand;
    struct jm_error error;
    int code;

    while ((code = jm_command_option(argc, argv, ":ho:", options)) != -1) {
        if (code == 'h')
            return print_help();
        if (code == '?')
            return JM_EXIT_USAGE;
        if (code == 'o')
            output = optarg;
        else if (jm_selection_set(selection, code - JM_OPTION_LONG_ONLY, optarg,
                                  &error)
                 < 0)
            return jm_command_misused(argv[0], "%s", error.text);
    }
    operand = jm_command_operand(argc, argv);
    if (!operand)
        return JM_EXIT_USAGE;
    if (!output && isatty(STDOUT_FILENO))
        return jm_command_misused(
            argv[0], "a trace is not for a terminal: add -o trace.json");
    return export(operand, output ? output : JM_STANDARD_OUTPUT, selection,
                  &error)
                   < 0
               ? jm_command_failed(&error)
               : EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
    struct jm_selection selection = {0};
    int status = run_with(&selection, argc, argv);

    jm_selection_release(&selection);
    return status;
}

const struct jm_command jm_command_export = {
    .name = "export",
    .purpose = "phases, power and traffic as a trace for Perfetto",
    .run = run,
};
