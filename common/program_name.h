/* The name by which users know a running program. */
#ifndef COMMON_PROGRAM_NAME_H
#define COMMON_PROGRAM_NAME_H

#include <stdbool.h>
#include <stddef.h>

/* Whether the program at `path` takes its name from the script that it runs. */
bool program_is_interpreter(const char *path);

/* The name of the program at `path`, or of its script. The result points into
 * `path` or `arguments`, which do not include the program itself. It is NULL
 * for a launcher, a wrapper, and an interpreter without a script.
 */
const char *program_name(const char *path, const char *const *arguments,
                         size_t argument_count);

#endif
