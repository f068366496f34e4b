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

/* A running sum. While the job has the node alone nothing is billed by it, and
 * it may lag: each call reads only a few tasks.
 */
double job_cpu_read_s(struct job_cpu *cpu, bool node_is_shared);

#endif
