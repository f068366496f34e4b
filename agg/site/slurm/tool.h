/* Runs Slurm's accounting commands, with the caller's real ids and in UTC. */
#ifndef AGG_SITE_SLURM_TOOL_H
#define AGG_SITE_SLURM_TOOL_H

#include "jm/error.h"

#define TOOL_TIME_BYTES 32

/* Returns the command's output as a stream, which the caller closes. It reads
 * the file `input` from its start, if that is not NULL. Times in the output are
 * Unix times. On failure returns NULL, and `error` has its first complaint.
 */
FILE *tool_run(const char *const *arguments, FILE *input,
               struct jm_error *error);

/* Writes a time as the commands read it, and returns `text`. */
const char *tool_time(double time_s, char text[TOOL_TIME_BYTES]);

#endif
