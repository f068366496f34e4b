/* Watches whether a step's ranks on this node make progress in MPI.
 *
 * They are stalled while none of them begins or ends a call, apart from polls.
 * That alone is no fault: they may all be computing. A world hangs when all its
 * ranks, on all nodes, have been stalled for long, and one of them waits.
 */
#ifndef SPANK_COLLECTOR_TASKS_STALL_H
#define SPANK_COLLECTOR_TASKS_STALL_H

#include "spank/collector/profile/namer.h"
#include "spank/collector/tasks/task.h"

/* What one node knows of a world that has been stalled for the user's limit. */
struct stall_vote {
    char world[JM_SEGMENT_NAME_BYTES + 16];
    uint32_t world_size;
    uint32_t rank_count; /* on this node, with those that have exited */
    bool has_waiter;
    double limit_s;
};

/* Starts zeroed but for the first three fields. */
struct stall {
    int32_t step;
    double limit_s; /* 0 if the step must never be ended */
    struct namer *namer;

    struct stall_vote vote;
    uint32_t exited_count;
    double checked_time_s;
    double since_time_s;
    double longest_s;      /* of the stalls that were followed by progress */
    double stacks_after_s; /* 0 until this stall's stacks have been taken */
    double ending_time_s;  /* 0 until the step is to be ended */
    int sent_signal;
};

/* Does what is due. Call before each wait. */
void stall_advance(struct stall *stall, struct task_list *tasks);

/* Call before a task is removed. */
void stall_note_exit(struct stall *stall, struct task *task);

/* NULL unless the ranks have been stalled for the user's limit. */
const struct stall_vote *stall_vote(const struct stall *stall);

/* Ends the ranks, if they are of that world and are still stalled. */
void stall_end_world(struct stall *stall, const char *world);

#endif
