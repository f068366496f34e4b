/* What Slurm's controller knows of a job. This runs squeue, since libslurm's
 * types change between releases. Each call is a request to the controller.
 */
#ifndef JM_QUEUE_H
#define JM_QUEUE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct jm_queue_entry {
    char state[32]; /* COMPLETING hides how the job ended */
    char reason[64];
    uint32_t restart_count;
    bool exited_badly;
    double submit_time_s;
    bool in_array;
    uint32_t array_job_id;
    uint32_t array_task_id;
    char name[256];
    char work_dir[PATH_MAX];
};

/* Returns 1, 0 if Slurm knows no such job, or -1 if it gave no answer within a
 * few seconds.
 */
int jm_queue_look_up(uint32_t job_id, struct jm_queue_entry *entry);

#endif
