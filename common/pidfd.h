/* A pidfd names one process, in every PID namespace and after its pid has been
 * given out again. Linux has them since 5.3.
 */
#ifndef COMMON_PIDFD_H
#define COMMON_PIDFD_H

#include <sys/types.h>

/* Returns the descriptor, or -1. */
int pidfd_of(pid_t pid);

/* The process's pid as the caller's /proc shows it, or -1 if it has none. */
pid_t pidfd_pid(int pid_fd);

#endif
