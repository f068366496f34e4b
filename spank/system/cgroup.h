/* The kernel's control groups, v1 and v2, as Slurm lays them out:
 *
 *     v1  CONTROLLER/slurm/uid_U/job_J/step_S[/task_T]
 *     v2  ...slurmstepd.scope/JOB/step_S/{slurm,user/task_T}
 */
#ifndef SPANK_SYSTEM_CGROUP_H
#define SPANK_SYSTEM_CGROUP_H

#include <limits.h>
#include <stdbool.h>

#include "jm/error.h"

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

/* Finds the job's cgroup from its slurmstepd's open /proc/PID. On v1, Slurm may
 * make that of this controller only when the first process joins it.
 */
int cgroup_find_by_slurmstepd(struct cgroup *job, int process_fd,
                              const char *controller);

/* For an open /proc/PID: whether its cgroup is frozen. */
bool cgroup_is_frozen(int process_fd);

/* Opens one of its files. */
int cgroup_open(const struct cgroup *cgroup, const char *file, int flags);

/* For an open /proc/PID: returns 1, with the cgroup's path, if in any hierarchy
 * the process is in slurmd's cgroup or in a job's. Else 0, or -1 on failure.
 */
int cgroup_find_slurm(int process_fd, char path[PATH_MAX]);

/* A process that a hook starts is born in slurmd's cgroups or in a job's, and
 * its memory counts against their limits. While it lives there, Slurm cannot
 * remove a job's, and systemd cannot restart a slurmd of 25.11.3 or later.
 *
 * This moves the caller to where slurmstepd goes at its end: the root on v1,
 * and the scope's leaf "system" on v2, or the root if Slurm has made no scope.
 * A hierarchy in which its cgroup is not Slurm's is left alone. Fails if it is
 * still in one of Slurm's.
 */
int cgroup_leave_slurm(struct jm_error *error);

#endif
