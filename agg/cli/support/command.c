#include "agg/cli/support/command.h"

#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>

#include "agg/view/text.h"
#include "jm/spelling.h"

#define OPTIONS_MAX 48

void jm_command_say(const char *format, ...)
{
    char text[2 * sizeof(struct jm_error)];
    va_list arguments;
    char *line;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    /* Messages quote paths and names that may come from a job. */
    line = jm_text_harmless(text);
    fprintf(stderr, "joulemark: %s\n", line ? line : "out of memory");
    free(line);
}

const struct jm_config *jm_command_config(void)
{
    static size_t said;
    const struct jm_site_config *site = jm_site_config();

    for (; said < site->problems.count; said++)
        jm_command_say("%s", site->problems.list[said].text);
    return &site->config;
}

void jm_command_warn(const char *text)
{
    jm_command_say("%s", text);
}

int jm_command_failed(const struct jm_error *error)
{
    jm_command_say("%s", error->text);
    return EXIT_FAILURE;
}

int jm_command_misused(const char *command, const char *format, ...)
{
    struct jm_error cause;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause.text, sizeof(cause.text), format, arguments);
    va_end(arguments);
    jm_command_say("%s; see 'joulemark %s%s--help'", cause.text, command,
                   *command ? " " : "");
    return JM_EXIT_USAGE;
}

int jm_fail_output(struct jm_error *error)
{
    return jm_fail(error, "cannot write to standard output: %s",
                   strerror(errno));
}

static void refuse_long_option(const char *command, const char *word,
                               const struct option *options)
{
    const char *names[OPTIONS_MAX];
    const char *nearest;
    char name[64];
    size_t count = 0;

    snprintf(name, sizeof(name), "%.*s", (int)strcspn(word + 2, "="), word + 2);
    for (; options[count].name && count < OPTIONS_MAX; count++)
        names[count] = options[count].name;
    nearest = jm_nearest(name, names, count);
    if (nearest)
        jm_command_misused(command, "unknown option --%s (did you mean --%s?)",
                           name, nearest);
    else
        jm_command_misused(command, "unknown or ambiguous option --%s", name);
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
    else if (optopt == 0)
        refuse_long_option(argv[0], word, options);
    else if (optopt >= JM_OPTION_LONG_ONLY || strchr(letters, optopt))
        jm_command_misused(argv[0], "%.*s takes no value",
                           (int)strcspn(word, "="), word);
    else
        jm_command_misused(argv[0], "unknown option -%c", optopt);
    return '?';
}

const char *jm_command_operand(int argc, char **argv)
{
    if (optind == argc)
        jm_command_misused(argv[0], "a report or a job id is needed");
    else if (optind + 1 < argc)
        jm_command_misused(argv[0],
                           "one report is read at a time, but '%s' follows "
                           "'%s'",
                           argv[optind + 1], argv[optind]);
    else
        return argv[optind];
    return NULL;
}

/* A full disk often shows only when the last buffer is flushed. */
static int finish_output(int status)
{
    struct jm_error error;

    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    if (status != EXIT_SUCCESS)
        return status;
    jm_fail_output(&error);
    return jm_command_failed(&error);
}

int jm_command_main(int (*run)(int argc, char **argv), int argc, char **argv)
{
    /* Tables make millions of small writes, all from this thread. */
    __fsetlocking(stdout, FSETLOCKING_BYCALLER);
    jm_text_use_utf8();
    return finish_output(run(argc - 1, argv + 1));
}
