#include <stdlib.h>
#include <string.h>

#include "agg/cli/summary/job_page.h"
#include "agg/cli/support/command.h"
#include "agg/cli/support/opening.h"
#include "agg/cli/support/operand.h"
#include "agg/cli/support/saving.h"
#include "agg/site/index/history.h"

#define PAGE_SUFFIX ".html"

static int print_help(void)
{
    puts("Usage: joulemark html [OPTION]... REPORT|PARTS|JOBID\n"
         "Write the job as one page, which works offline and can be mailed.\n"
         "\n"
         "Options:\n"
         "  -o, --output=FILE  where to write it, or - for standard output;\n"
         "                     else it is named after the report, in this "
         "directory\n"
         "  -h, --help         show this help\n"
         "\n"
         "Example:\n"
         "  joulemark html 1234 -o solver.html");
    return EXIT_SUCCESS;
}

static void name_page(const char *report, char *path, size_t size)
{
    const char *name = basename(report), *dot = strrchr(name, '.');
    size_t length = dot && strcmp(dot, JM_REPORT_SUFFIX) == 0
                        ? (size_t)(dot - name)
                        : strlen(name);

    snprintf(path, size, "%.*s" PAGE_SUFFIX, (int)length, name);
}

static int write_page(void *context, const char *path, struct jm_error *error)
{
    struct sandbox_report *found = context;
    struct jm_source source;
    int result;

    if (jm_operand_open_found(found, 1, error) < 0
        || jm_source_load(&source, found->report, error) < 0)
        return -1;
    history_attach(&source);
    result = jm_job_page_save(&source, path, error);
    jm_source_close(&source);
    return result;
}

/* `output` may be NULL. */
static int convert(const char *text, const char *output, struct jm_error *error)
{
    struct jm_operand operand;
    struct sandbox_report found;
    char named[PATH_MAX];
    const char *path = output ? output : named;
    int result;

    if (jm_operand_find(text, &found, error) < 0)
        return -1;
    result = jm_operand_parse(text, &operand, error);
    if (result == 0) {
        name_page(operand.report, named, sizeof(named));
        result = jm_operand_guard(text, path, error);
    }
    if (result == 0)
        result = jm_save(
            &(struct jm_saving){path, &found, 1, write_page, &found}, error);
    else
        report_close(found.report);
    if (result == 0 && !output)
        jm_command_say("wrote %s", path);
    return result;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"help", no_argument, NULL, 'h'},
        {"output", required_argument, NULL, 'o'},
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
        if (!*optarg)
            return jm_command_misused(argv[0], "-o needs a file's name");
        output = optarg;
    }
    operand = jm_command_operand(argc, argv);
    if (!operand)
        return JM_EXIT_USAGE;
    return convert(operand, output, &error) < 0 ? jm_command_failed(&error)
                                                : EXIT_SUCCESS;
}

const struct jm_command jm_command_html = {
    .name = "html",
    .purpose = "the job as one web page",
    .run = run,
};
