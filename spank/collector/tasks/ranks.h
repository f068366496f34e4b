/* The collector's side of jm/handshake.h. */
#ifndef SPANK_COLLECTOR_TASKS_RANKS_H
#define SPANK_COLLECTOR_TASKS_RANKS_H

#include "spank/collector/tasks/step.h"

/* Serves one connection to the ranks' socket, if it is from that user. */
void ranks_accept(int listen_fd, uid_t uid, struct step_list running);

/* Returns the socket for jm_io_sums, or -1 with errno. */
int ranks_listen_for_io(int dir_fd, uid_t uid);

/* Takes the messages that wait there, up to a limit. */
void ranks_receive_io(int fd, uid_t uid, struct step_list running);

#endif
