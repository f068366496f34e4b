/* Copies the stack of a living process's main thread, without stopping it or
 * sending it a signal. That can block, so it is for a worker.
 */
#ifndef SPANK_COLLECTOR_PROFILE_LIVE_STACK_H
#define SPANK_COLLECTOR_PROFILE_LIVE_STACK_H

#include <sys/types.h>

#include "jm/stack_copy.h"

/* Fails unless the process is that user's, and that user could debug it. Of a
 * thread that sleeps, only the stack pointer and the program counter are known.
 */
int live_stack_copy(pid_t pid, uid_t uid, struct jm_stack_copy *copy);

#endif
