/* What the commands of `joulemark` have in common. */
#ifndef JM_CLI_COMMAND_H
#define JM_CLI_COMMAND_H

#include <getopt.h>

#include "jm/error.h"

#define JM_EXIT_USAGE 2

struct jm_command {
    const char *name;
    const char *purpose; /* one short line, for `joulemark --help` */
    /* argv[0] is the command's name. Returns the exit status. The caller
     * checks that standard output was written.
     */
    int (*run)(int argc, char **argv);
};

/* getopt_long() with messages of our own. `letters` starts with ":", or with
 * "+:" to stop at the first operand. Returns '?' once it has reported a bad
 * option, after which the command returns JM_EXIT_USAGE.
 */
int jm_command_option(int argc, char **argv, const char *letters,
                      const struct option *options);

/* Prints one line that points to `command`'s help. Returns JM_EXIT_USAGE. */
JM_PRINTF(2, 3)
int jm_command_misused(const char *command, const char *format, ...);

/* Prints `error` as one line. Returns EXIT_FAILURE. */
int jm_command_failed(const struct jm_error *error);

#endif
