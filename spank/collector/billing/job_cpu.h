/* The CPU time that a job is billed by. It comes from counters that no task is
 * given, and from the job's cgroup where there is one.
 */
#ifndef SPANK_COLLECTOR_BILLING_JOB_CPU_H
#define SPANK_COLLECTOR_BILLING_JOB_CPU_H

#include <stdbool.h>
#include <sys/types.h>

struct job_cpu;

/* NULL if memory ran out. */
struct job_cpu *job_cpu_create(void);
void job_cpu_destroy(struct job_cpu *cpu);

/* Call before the task's exec, and when it has ended. */
void job_cpu_begin_task(struct job_cpu *cpu, pid_t pid);
void job_cpu_end_task(struct job_cpu *cpu, pid_t pid);

/* Finds the job's cgroup from the extern step's slurmstepd, so that processes
 * which are no tasks count even before the first task.
 */
void job_cpu_begin_extern_step(struct job_cpu *cpu, pid_t slurmstepd);

/* Whether some of its tasks are stopped or frozen. It looks at two at most. */
bool job_cpu_has_stopped_task(const struct job_cpu *cpu);

/* A running sum. Unless the job is billed by it now, it may lag: each call then
 * reads only a few tasks.
 */
double job_cpu_read_s(struct job_cpu *cpu, bool is_billed);

#endif
