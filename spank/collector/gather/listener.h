/* Someone who waits for a job's summary. */
#ifndef SPANK_COLLECTOR_GATHER_LISTENER_H
#define SPANK_COLLECTOR_GATHER_LISTENER_H

#include "spank/collector/spool/job.h"
#include "spank/protocol/message.h"

struct listener;

/* These return NULL if memory ran out. */

/* srun, or a command. Without `with_summary` it is told only warnings. */
struct listener *listener_at_callback(const struct job *job,
                                      const struct callback *callback,
                                      bool with_summary);

/* A batch job's output file. The hook at the other end of `client_fd` waits
 * until the summary is in it. Both descriptors are duplicated.
 */
struct listener *listener_at_file(const struct job *job, int output_fd,
                                  int client_fd);

void listener_destroy(struct listener *listener);

/* Lets the hook return. The summary is then added to the file later. */
void listener_dismiss_hook(struct listener *listener);

/* Starts a worker that gives it the lines. Call it once. */
void listener_tell(struct listener *listener, const char *warnings,
                   const char *summary);

/* Whether that worker has ended. Call before each wait. */
bool listener_is_done(struct listener *listener);

#endif
