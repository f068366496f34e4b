#include "spank/protocol/job_status.h"

#include <string.h>

#define ROW(member) FIELD_ROW(struct job_status, #member, member)
const struct field job_status_fields[] = {
    ROW(state),
    ROW(is_completing),
    ROW(restart_count),
    ROW(submit_time_s),
    ROW(array_job_id),
    ROW(array_task_id),
    ROW(name),
    ROW(work_dir),
    ROW(request.time_limit_s),
    ROW(request.memory_mib),
    ROW(request.cpus),
    ROW(request.gpus),
    ROW(request.whole_nodes),
    ROW(cluster),
    ROW(user),
    ROW(account),
    ROW(partition),
    JOB_HOLDINGS_ROWS(ROW),
    {0},
};

const char *job_status_ending(const struct job_status *status,
                              uint32_t restart_count)
{
    /* A job that has run is pending again only after a requeue. */
    if (strcmp(status->state, "PENDING") == 0
        || (restart_count != JM_UNKNOWN
            && status->restart_count > restart_count))
        return "REQUEUED";
    if (strcmp(status->state, "RUNNING") == 0
        || strcmp(status->state, "SUSPENDED") == 0)
        return NULL;
    return status->state;
}
