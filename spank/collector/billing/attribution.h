/* Divides the energy of a node that other jobs may share. The results are
 * derived meters: the shared time, CPU time, and the energy that is not the
 * job's.
 *
 * The split is made here and not from the series, which coarsen and whose
 * interval the job may name. Intervals end on whole seconds, so that all the
 * node's collectors divide the same ones.
 */
#ifndef SPANK_COLLECTOR_BILLING_ATTRIBUTION_H
#define SPANK_COLLECTOR_BILLING_ATTRIBUTION_H

#include <sys/types.h>

#include "jm/config.h"
#include "spank/collector/billing/cpu_use.h"
#include "spank/collector/spool/spool.h"
#include "spank/sensors/meters/meters.h"

/* All of it must outlive the attribution. */
struct attribution_inputs {
    const struct jm_config *config;
    const struct job *job;
    const struct spool *spool;
    const struct machine *machine;
    const struct meters *meters;
    const struct cpu_use *cpu_use;
    const struct cpu_list *used_cpus;
    struct notes *notes;
};

struct attribution;

/* NULL if memory ran out. */
struct attribution *attribution_create(const struct attribution_inputs *inputs);
void attribution_destroy(struct attribution *attribution);

/* Call before the task's exec, and when it has ended. */
void attribution_begin_task(struct attribution *attribution, pid_t pid);
void attribution_end_task(struct attribution *attribution, pid_t pid);

void attribution_begin_extern_step(struct attribution *attribution,
                                   pid_t slurmstepd);

/* Call when the meters and the CPUs have just been read. Returns the time by
 * which it must be called again.
 */
double attribution_update(struct attribution *attribution, double time_s);

/* The job has ended, and other jobs no longer share the node with it. */
void attribution_leave(struct attribution *attribution);

size_t attribution_meter_count(const struct attribution *attribution);

/* As of the last update. The total is NaN if the meter has nothing to say. */
struct jm_meter attribution_meter(const struct attribution *attribution,
                                  size_t index);

/* Adds the sampler's JM_RECORD_METER_BILLS. */
void attribution_add_records(const struct attribution *attribution,
                             struct records *records);

/* Adds the JOB attributes by which a report charges and prices the energy. */
void attribution_add_terms(const struct jm_config *config,
                           const struct machine *machine,
                           struct records *records);

#endif
