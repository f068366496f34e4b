#include "agg/cli/command.h"

#include <stdlib.h>
#include <string.h>

#include "agg/view/text.h"

int jm_command_failed(const struct jm_error *error)
{
    /* Messages quote paths and names that may come from a job. */
    char *line = jm_text_harmless(error->text);

    fprintf(stderr, "joulemark: %s\n", line ? line : "out of memory");
    free(line);
    return EXIT_FAILURE;
}

int jm_command_misused(const char *command, const char *format, ...)
{
    struct jm_error cause;
    struct jm_error error;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause.text, sizeof(cause.text), format, arguments);
    va_end(arguments);
    jm_fail(&error, "%s; see 'joulemark %s%s--help'", cause.text, command,
            *command ? " " : "");
    jm_command_failed(&error);
    return JM_EXIT_USAGE;
}

int jm_command_option(int argc, char **argv, const char *letters,
                      const struct option *options)
{
    int code = getopt_long(argc, argv, letters, options, NULL);
    const char *word = argv[optind - 1];

    if (code == ':')
        jm_command_misused(argv[0], "%s needs a value", word);
    else if (code != '?')
        return code;
    else if (optopt && strncmp(word, "--", 2) == 0 && strchr(word, '='))
        jm_command_misused(argv[0], "%.*s takes no value",
                           (int)strcspn(word, "="), word);
    else if (optopt)
        jm_command_misused(argv[0], "unknown option -%c", optopt);
    else
        jm_command_misused(argv[0], "unknown or ambiguous option %s", word);
    return '?';
}
