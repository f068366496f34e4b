/* Keeps the job's account on a node that others may share, as more meters: the
 * time that it was shared, CPU time, and the energy that is not the job's.
 *
 * The split is made here and not from the series, which coarsen and whose
 * interval the job may name. Intervals end on whole seconds, so that all the
 * node's collectors divide the same ones.
 */
#ifndef SPANK_COLLECTOR_BILLING_ACCOUNT_H
#define SPANK_COLLECTOR_BILLING_ACCOUNT_H

#include <sys/types.h>

#include "jm/config.h"
#include "spank/collector/billing/cpu_use.h"
#include "spank/collector/spool/spool.h"
#include "spank/sensors/meters/meters.h"

/* All of it must outlive the account. */
struct account_inputs {
    const struct jm_config *config;
    const struct job *job;
    const struct spool *spool;
    const struct machine *machine;
    const struct meters *meters;
    const struct cpu_use *cpu_use;
    const struct cpu_list *used_cpus;
    struct notes *notes;
};

struct account;

/* NULL if memory ran out. */
struct account *account_create(const struct account_inputs *inputs);
void account_destroy(struct account *account);

/* Call before the task's exec, and when it has ended. */
void account_begin_task(struct account *account, pid_t pid);
void account_end_task(struct account *account, pid_t pid);

/* Call when the meters and the CPUs have just been read. Returns the time by
 * which it must be called again.
 */
double account_update(struct account *account, double time_s);

/* The job has ended, and other jobs no longer share the node with it. */
void account_leave(struct account *account);

size_t account_meter_count(const struct account *account);

/* As of the last update. The total is NaN if the meter has nothing to say. */
struct jm_meter account_meter(const struct account *account, size_t index);

/* Adds the JOB attributes by which a report prices the energy. */
void account_add_rates(const struct jm_rates *rates, struct records *records);

#endif
