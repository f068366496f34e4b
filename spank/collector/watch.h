/* What one collector measures of the whole node: meters and CPU use. */
#ifndef SPANK_COLLECTOR_WATCH_H
#define SPANK_COLLECTOR_WATCH_H

#include "spank/collector/billing/account.h"
#include "spank/collector/billing/cpu_use.h"
#include "spank/collector/series.h"
#include "spank/collector/spool/records.h"
#include "spank/sensors/meters/meters.h"

struct watch {
    struct jm_watch row;
    struct notes notes;
    struct cpu_list used_cpus; /* the steps add to it */
    struct cpu_use *cpu_use;
    struct meters *meters;
    struct account *account;
    struct jm_meter *sampled; /* its meters and then the node's, when sampled */
    size_t sampled_count;
    struct series series;
    double min_interval_s;
    double read_time_s;
    double account_time_s; /* when the account wants its next sample */
    double next_sample_time_s;
    double demanded_time_s;
};

/* Takes the first sample. The arguments must outlive the result, which is NULL
 * if memory ran out. */
struct watch *watch_create(const struct machine *machine,
                           const struct jm_config *config,
                           const struct job *job, const struct spool *spool);
void watch_destroy(struct watch *watch);

/* No shorter than the site's minimum. The account adds samples to a long one.
 */
void watch_set_interval(struct watch *watch, double interval_s);

/* Reads the meters when that is due, and returns when it is due next. */
double watch_tick(struct watch *watch, double time_s);

/* Samples now, for the end of the job. */
void watch_sample(struct watch *watch, double time_s);

/* Samples now, for the end of a step, unless the job has caused a sample within
 * the site's minimum interval: fine-grained energy is a side channel. Returns
 * whether it did.
 */
bool watch_sample_on_demand(struct watch *watch, double time_s);

/* Holds back the next sample. Reads that guard against wraps go on. */
void watch_pause(struct watch *watch, double until_time_s);

void watch_add_records(struct watch *watch, uint32_t flags,
                       struct records *records);

#endif
