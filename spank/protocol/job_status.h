/* What Slurm's controller knows of a job. */
#ifndef SPANK_PROTOCOL_JOB_STATUS_H
#define SPANK_PROTOCOL_JOB_STATUS_H

#include <limits.h>

#include "common/fields.h"
#include "jm/control.h"

/* What a job asked for. Each is 0 if that is unknown, or has no limit. */
struct job_request {
    double time_limit_s;
    uint32_t memory_mib; /* of one node */
    uint32_t cpus;
    uint32_t gpus;
    bool whole_nodes;
};

struct job_status {
    char state[32];     /* as sacct spells it; never COMPLETING */
    bool is_completing; /* some node has yet to run its epilog */
    uint32_t restart_count;
    double submit_time_s;
    uint32_t array_job_id; /* JM_UNKNOWN outside an array */
    uint32_t array_task_id;
    char name[JM_NAME_BYTES_MAX];
    char work_dir[PATH_MAX];
    struct job_request request;
};

extern const struct field job_status_fields[];

/* How that attempt of the job ended: a value of JM_KEY_STATE, or NULL while it
 * runs. `restart_count` may be JM_UNKNOWN.
 */
const char *job_status_ending(const struct job_status *status,
                              uint32_t restart_count);

#endif
