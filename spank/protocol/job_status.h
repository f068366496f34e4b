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

/* What a bill needs of it. A heterogeneous job's counts cover all components.
 */
struct job_holdings {
    uint32_t cpus; /* 0 if unknown */
    uint32_t gpus;
    double run_s; /* so far, without suspensions */
    double suspended_s;
    double resize_time_s; /* 0 if it was never resized */
    char qos[JM_NAME_BYTES_MAX];
    char wckey[JM_NAME_BYTES_MAX];
};

/* The rows of a table of fields, for the member `holdings`. */
#define JOB_HOLDINGS_ROWS(ROW)                                                 \
    ROW(holdings.cpus), ROW(holdings.gpus), ROW(holdings.run_s),               \
        ROW(holdings.suspended_s), ROW(holdings.resize_time_s),                \
        ROW(holdings.qos), ROW(holdings.wckey)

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
    char cluster[JM_NAME_BYTES_MAX];
    char user[JM_NAME_BYTES_MAX];
    char account[JM_NAME_BYTES_MAX];
    char partition[JM_NAME_BYTES_MAX];
    struct job_holdings holdings;
};

extern const struct field job_status_fields[];

/* How that attempt of the job ended: a value of JM_KEY_STATE, or NULL while it
 * runs. `restart_count` may be JM_UNKNOWN.
 */
const char *job_status_ending(const struct job_status *status,
                              uint32_t restart_count);

#endif
