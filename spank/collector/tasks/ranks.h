/* The collector's side of jm/handshake.h. */
#ifndef SPANK_COLLECTOR_TASKS_RANKS_H
#define SPANK_COLLECTOR_TASKS_RANKS_H

#include "spank/collector/tasks/step.h"

/* The running steps, oldest first. */
struct step_list {
    struct step **steps;
    size_t count;
};

/* Serves one connection to the ranks' socket, if it is from that user. */
void ranks_accept(int listen_fd, uid_t uid, struct step_list running);

#endif
