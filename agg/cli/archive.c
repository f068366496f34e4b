#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "agg/cli/command.h"
#include "agg/site/filing.h"
#include "agg/site/shelf.h"
#include "jm/record.h"

static void warn(const char *text)
{
    jm_command_say("%s", text);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"archive", required_argument, NULL, JM_OPTION_LONG_ONLY},
        {0},
    };
    const char *folder = NULL;
    struct archive archive;
    struct jm_error error;
    int code, result;

    while ((code = jm_command_option(argc, argv, ":", options)) != -1) {
        if (code == '?')
            return JM_EXIT_USAGE;
        folder = optarg;
    }
    if (optind + 2 != argc || strcmp(argv[optind], "add") != 0)
        return jm_command_misused(argv[0], "add and a folder are needed");
    umask(077);
    if (archive_open(&archive, folder, warn, &error) < 0)
        return jm_command_failed(&error);
    result = filing_add(&archive, basename(argv[optind + 1]), &error);
    archive_close(&archive);
    return result < 0 ? jm_command_failed(&error) : EXIT_SUCCESS;
}

const struct jm_command jm_command_archive = {
    .name = "archive",
    .purpose = "look after the site's archive and its index",
    .run = run,
};
