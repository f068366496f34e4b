/* Programs that the plugin and the collector run. Needs only libc. */
#ifndef COMMON_CHILD_H
#define COMMON_CHILD_H

#include <stddef.h>

#define CHILD_VARIABLES_MAX 8
#define CHILD_NO_TIMEOUT (-1)

/* Slurm's daemons also carry variables that a job has set, and a user's shell
 * ones that change what Slurm's commands print. This keeps the few that are
 * needed, leaves room for one more, and returns how many.
 */
size_t child_plain_environment(char *variables[CHILD_VARIABLES_MAX]);

/* Runs arguments[0] and keeps the start of all that it prints. Returns its exit
 * status, or -1 with the cause in `output`.
 */
int child_capture(const char *const *arguments, char *const *variables,
                  long timeout_ms, char *output, size_t size);

/* For deadlines. */
long child_clock_ms(void);

/* Fails with ETIMEDOUT. */
int child_wait_ready(int fd, short events, long deadline_ms);

#endif
