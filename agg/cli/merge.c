#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "agg/cli/summary/summary.h"
#include "agg/cli/support/command.h"
#include "agg/cli/support/job_files.h"
#include "agg/cli/support/operand.h"
#include "common/files.h"

enum {
    OPTION_SUMMARY = JM_OPTION_LONG_ONLY,
    OPTION_SUMMARY_LIMIT,
    OPTION_KEEP_NODES,
};

static int print_help(void)
{
    puts(
        "Usage: joulemark merge [OPTION]... PARTS|JOBID...\n"
        "Merge the parts that a job's nodes wrote into one report, and print "
        "its path.\n"
        "PARTS is a directory of parts, or one part. The parts are kept.\n"
        "\n"
        "Options:\n"
        "  -o, --output=FILE  the report, or a directory for it (default: the\n"
        "                     parts directory's name with .h5)\n"
        "      --summary      print the job's summary before the path\n"
        "      --summary-limit=N  the same, but one line if it has over N "
        "ranks\n"
        "      --keep-nodes   never replace a report that has other nodes of "
        "the job\n"
        "  -h, --help         show this help\n"
        "\n"
        "Example:\n"
        "  joulemark merge --summary joulemark-1234.parts");
    return EXIT_SUCCESS;
}

/* `wanted` is the user's choice, or NULL. */
static int name_output(const char *wanted, const char *first_operand,
                       char output[PATH_MAX], struct jm_error *error)
{
    struct jm_operand operand;
    struct stat status;
    int length;

    if (jm_operand_parse(first_operand, &operand, error) < 0)
        return -1;
    if (!wanted)
        length = snprintf(output, PATH_MAX, "%s", operand.report);
    else if (stat(wanted, &status) == 0 && S_ISDIR(status.st_mode))
        length = snprintf(output, PATH_MAX, "%s/%s", wanted,
                          basename(operand.report));
    else
        length = snprintf(output, PATH_MAX, "%s", wanted);
    if (length >= PATH_MAX)
        return jm_fail(error, "the path %.60s... is too long", output);
    return 0;
}

/* Returns a path for the caller to free, or NULL. */
static char *find_parts(const char *text, struct jm_error *error)
{
    struct jm_operand operand;
    char *parts;

    if (jm_operand_parse(text, &operand, error) < 0)
        return NULL;
    parts = strdup(*operand.parts ? operand.parts : text);
    if (!parts)
        jm_fail(error, "not enough memory for the list of parts");
    return parts;
}

/* A summary has its own line for what the merge skipped. */
static enum merge_result merge_operands(char **operands, size_t count,
                                        struct merge_request request,
                                        bool with_summary,
                                        struct jm_error *error)
{
    char **inputs = calloc(count, sizeof(*inputs));
    enum merge_result result = MERGE_FAILED;
    size_t found = 0;

    if (!inputs) {
        jm_fail(error, "not enough memory for the list of parts");
        return MERGE_FAILED;
    }
    request.inputs = (const char *const *)inputs;
    request.input_count = count;
    while (found < count
           && (inputs[found] = find_parts(operands[found], error)))
        found++;
    if (found == count)
        result = jm_merge(request, with_summary, error);
    for (size_t i = 0; i < found; i++)
        free(inputs[i]);
    free(inputs);
    return result;
}

/* A job that is running has its parts on its nodes. */
static enum merge_result merge_job(char **operands, size_t count,
                                   struct merge_request request,
                                   bool with_summary, struct jm_error *error)
{
    char directory[PATH_MAX];
    char *fetched = directory;
    enum merge_result result;
    int found = count == 1 && jm_operand_is_job_id(operands[0])
                    ? jm_job_files_fetch(operands[0], directory, error)
                    : 0;

    if (found <= 0)
        return found < 0 ? MERGE_FAILED
                         : merge_operands(operands, count, request,
                                          with_summary, error);
    result = merge_operands(&fetched, 1, request, with_summary, error);
    files_remove_directory(AT_FDCWD, directory);
    return result;
}

static int merge(char **operands, size_t count, const char *wanted_output,
                 size_t summary_ranks_max, bool keeps_nodes)
{
    char output[PATH_MAX];
    struct merge_request request = {.output = output,
                                    .keeps_nodes = keeps_nodes};
    struct jm_error error;
    enum merge_result result;

    if (name_output(wanted_output, operands[0], output, &error) < 0)
        return jm_command_failed(&error);
    result = merge_job(operands, count, request, summary_ranks_max > 0, &error);
    if (result == MERGE_DONE
        && jm_summary_announce(output, summary_ranks_max, stdout, &error) == 0)
        return EXIT_SUCCESS;
    jm_command_failed(&error);
    if (result == MERGE_SUPERSEDED)
        return JM_EXIT_SUPERSEDED;
    return result == MERGE_CANNOT_WRITE ? JM_EXIT_CANNOT_WRITE : EXIT_FAILURE;
}

static int parse_limit(const char *text, size_t *ranks_max)
{
    char *end;
    long long number = strtoll(text, &end, 10);

    *ranks_max = (size_t)number;
    return number > 0 && !*end ? 0 : -1;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"help", no_argument, NULL, 'h'},
        {"keep-nodes", no_argument, NULL, OPTION_KEEP_NODES},
        {"output", required_argument, NULL, 'o'},
        {"summary", no_argument, NULL, OPTION_SUMMARY},
        {"summary-limit", required_argument, NULL, OPTION_SUMMARY_LIMIT},
        {0},
    };
    const char *output = NULL;
    size_t summary_ranks_max = 0;
    bool keeps_nodes = false;
    int code;

    while ((code = jm_command_option(argc, argv, ":ho:", options)) != -1) {
        if (code == 'h')
            return print_help();
        if (code == 'o')
            output = optarg;
        else if (code == OPTION_SUMMARY)
            summary_ranks_max = SIZE_MAX;
        else if (code == OPTION_SUMMARY_LIMIT
                 && parse_limit(optarg, &summary_ranks_max) < 0)
            return jm_command_misused(
                argv[0], "--summary-limit needs a number of ranks, not \"%s\"",
                optarg);
        else if (code == OPTION_KEEP_NODES)
            keeps_nodes = true;
        else if (code != OPTION_SUMMARY_LIMIT)
            return JM_EXIT_USAGE;
    }
    /* As in "merge -o *.part", where the report's name was forgotten. */
    if (output && jm_operand_is_part(output))
        return jm_command_misused(
            argv[0], "the report must not be called %s, like a part", output);
    if (optind == argc)
        return jm_command_misused(argv[0],
                                  "a parts directory or a job id is needed");
    return merge(argv + optind, (size_t)(argc - optind), output,
                 summary_ranks_max, keeps_nodes);
}

const struct jm_command jm_command_merge = {
    .name = "merge",
    .purpose = "turn a job's parts into its report",
    .run = run,
};
