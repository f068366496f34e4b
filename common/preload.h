/* The environment variables that put the MPI library into a task. */
#ifndef COMMON_PRELOAD_H
#define COMMON_PRELOAD_H

/* The environment that a task will start with. */
struct preload_environment {
    /* Returns NULL if the variable is not set. */
    const char *(*get)(void *context, const char *name);
    /* A NULL value unsets the variable. */
    void (*set)(void *context, const char *name, const char *value);
    void *context;
};

/* The calling process's own environment. */
extern const struct preload_environment preload_own_environment;

/* Makes the task load the library and report to the collector's socket. The
 * user's own entries in each variable stay. If memory runs out, the task is not
 * profiled.
 */
void preload_enable(const struct preload_environment *environment,
                    const char *socket_path);

/* Takes out what preload_enable() put in, which a task inherits when a profiled
 * one started it. Changes nothing in any other environment.
 */
void preload_disable(const struct preload_environment *environment);

#endif
