/* The kernel's control groups, v1 and v2, as Slurm lays them out:
 *
 *     v1  CONTROLLER/slurm/uid_U/job_J/step_S[/task_T]
 *     v2  ...slurmstepd.scope/JOB/step_S/{slurm,user/task_T}
 */
#ifndef SPANK_SYSTEM_CGROUP_H
#define SPANK_SYSTEM_CGROUP_H

#include <limits.h>
#include <stdbool.h>

struct cgroup {
    bool is_v2;
    char directory[PATH_MAX];
};

/* Given the text of /proc/PID/cgroup, finds the process's cgroup in the v1
 * hierarchy of that controller, or else in v2's. Fails if it has none, or one
 * outside our namespace.
 */
int cgroup_parse(struct cgroup *cgroup, const char *cgroups,
                 const char *controller);

/* The same for an open /proc/PID. */
int cgroup_find(struct cgroup *cgroup, int process_fd, const char *controller);

/* Moves up to the whole job's. Fails if it is in no step's. */
int cgroup_ascend_to_job(struct cgroup *cgroup);

/* Opens one of its files. */
int cgroup_open(const struct cgroup *cgroup, const char *file, int flags);

/* A process that slurmstepd starts is born in the job's cgroups. There its
 * memory would count against the job's limit, and Slurm could not remove them
 * while it lives. This moves the caller to where slurmstepd goes at its end.
 */
void cgroup_leave_job(void);

#endif
