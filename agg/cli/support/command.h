/* What the commands of `joulemark` have in common. */
#ifndef AGG_CLI_SUPPORT_COMMAND_H
#define AGG_CLI_SUPPORT_COMMAND_H

#include <getopt.h>
#include <stdbool.h>

#include "jm/config.h"
#include "jm/error.h"

#define JM_EXIT_USAGE 2

/* The first code for options that have no letter. */
#define JM_OPTION_LONG_ONLY 256

struct jm_command {
    const char *name;
    const char *purpose; /* one short line, for `joulemark --help` */
    /* argv[0] is the command's name. Returns the exit status. The caller
     * checks that standard output was written.
     */
    int (*run)(int argc, char **argv);
    bool needs_collector; /* which a build for readers lacks */
};

extern const struct jm_command jm_command_acct;
extern const struct jm_command jm_command_archive;
extern const struct jm_command jm_command_bandwidth;
extern const struct jm_command jm_command_calls;
extern const struct jm_command jm_command_compare;
extern const struct jm_command jm_command_diff;
extern const struct jm_command jm_command_counters;
extern const struct jm_command jm_command_doctor;
extern const struct jm_command jm_command_energy;
extern const struct jm_command jm_command_events;
extern const struct jm_command jm_command_export;
extern const struct jm_command jm_command_findings;
extern const struct jm_command jm_command_functions;
extern const struct jm_command jm_command_html;
extern const struct jm_command jm_command_merge;
extern const struct jm_command jm_command_nodes;
extern const struct jm_command jm_command_gpus;
extern const struct jm_command jm_command_peers;
extern const struct jm_command jm_command_phases;
extern const struct jm_command jm_command_ranks;
extern const struct jm_command jm_command_run;
extern const struct jm_command jm_command_series;
extern const struct jm_command jm_command_show;
extern const struct jm_command jm_command_sizes;
extern const struct jm_command jm_command_site;
extern const struct jm_command jm_command_statement;
extern const struct jm_command jm_command_stacks;
extern const struct jm_command jm_command_steps;
extern const struct jm_command jm_command_threads;
extern const struct jm_command jm_command_traffic;
extern const struct jm_command jm_command_writeback;

/* A program's main(), which passes `run` all but the program's name. */
int jm_command_main(int (*run)(int argc, char **argv), int argc, char **argv);

/* getopt_long() with messages of our own. `letters` starts with ":", or with
 * "+:" to stop at the first operand. Returns '?' once it has reported a bad
 * option, after which the command returns JM_EXIT_USAGE.
 */
int jm_command_option(int argc, char **argv, const char *letters,
                      const struct option *options);

/* The one report that follows the options; NULL after a usage error. */
const char *jm_command_operand(int argc, char **argv);

/* The site's configuration. Its mistakes are said on standard error, once. */
const struct jm_config *jm_command_config(void);

/* Prints one harmless line on standard error. */
JM_PRINTF(1, 2)
void jm_command_say(const char *format, ...);

/* The same, as a callback. */
void jm_command_warn(const char *text);

/* Prints one line that points to `command`'s help. Returns JM_EXIT_USAGE. */
JM_PRINTF(2, 3)
int jm_command_misused(const char *command, const char *format, ...);

/* Prints `error` as one line. Returns EXIT_FAILURE. */
int jm_command_failed(const struct jm_error *error);

/* Fills `error` from errno after a failed write, and returns -1. */
int jm_fail_output(struct jm_error *error);

#endif
