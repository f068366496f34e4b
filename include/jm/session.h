/* The client's side of jm/control.h. Every wait is bounded, and no call fails:
 * trouble becomes one warning in `messages`. Needs only libc.
 */
#ifndef JM_SESSION_H
#define JM_SESSION_H

#include <stddef.h>

#include "jm/control.h"

struct jm_session {
    struct jm_open open; /* the caller fills this in */
    struct jm_reply ready;
    int fd;
    int32_t wait_status;
    /* Lines for the user, without control characters or a last newline. The
     * caller prints and empties it.
     */
    char messages[2 * PATH_MAX];
};

/* Marks all of the job as unknown. */
void jm_session_init(struct jm_session *session, enum jm_role role);

/* Stores the step's command line, quoted as for a shell. */
void jm_session_set_command(struct jm_session *session, int argc,
                            char *const *argv);

/* Reaches the job's collector, starting it if need be, and returns the level
 * in force. At JM_LEVEL_OFF the calls below do nothing.
 */
enum jm_level jm_session_open(struct jm_session *session);

/* Call between the task's fork and its exec. */
void jm_session_task_begin(struct jm_session *session, int32_t id, int32_t pid);
void jm_session_task_end(struct jm_session *session, struct jm_request ended);

/* Ends the step, or the job for the epilog, and waits for its publication. If
 * the collector has died, a new one publishes what it left.
 */
void jm_session_close(struct jm_session *session);

#endif
