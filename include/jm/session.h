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
    char messages[3 * PATH_MAX];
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

/* These tell the collector which file systems the calling process sees, and how
 * often the job has been requeued. They neither allocate nor wait, so a task
 * may call them between its fork and its exec.
 */
void jm_session_show_mounts(const struct jm_session *session);
void jm_session_tell_attempt(const struct jm_session *session,
                             uint32_t restart_count);

/* Ends the step, or the job for the epilog, and waits for any report that this
 * makes due. If the collector has died, a new one takes over what it left. The
 * summary is written to `output_fd`, perhaps later; with -1 it goes into
 * `messages`.
 */
void jm_session_close(struct jm_session *session, int output_fd);

#endif
