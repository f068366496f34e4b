/* Waits for descriptors. There is one loop in the process. */
#ifndef SPANK_SYSTEM_LOOP_H
#define SPANK_SYSTEM_LOOP_H

#include <stdbool.h>

/* Must stay in place while it is in the loop. */
struct loop_source {
    int fd;
    void (*on_readable)(void *context);
    void *context;
};

int loop_init(void);
int loop_add(struct loop_source *source);

/* Leaves the descriptor open. Does nothing to a source that is not there. */
void loop_remove(struct loop_source *source);

/* Makes the next wait end by that time. */
void loop_wake_by(double time_s);

/* Returns whether that time has come. If not, the next wait ends by then. */
bool loop_is_due(double time_s);

/* Serves at most one source, so a handler may free any of them. */
void loop_wait(void);

#endif
