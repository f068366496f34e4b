/* What one collector measures of the whole node: meters and CPU use. */
#ifndef SPANK_COLLECTOR_SAMPLER_H
#define SPANK_COLLECTOR_SAMPLER_H

#include "common/records.h"
#include "common/series.h"
#include "spank/collector/billing/attribution.h"
#include "spank/collector/billing/cpu_use.h"
#include "spank/sensors/meters/meters.h"

struct sampler {
    struct jm_sampler row;
    struct notes notes;
    struct cpu_list used_cpus; /* the steps add to it */
    struct cpu_use *cpu_use;
    struct meters *meters;
    struct attribution *attribution;
    struct jm_meter *sampled; /* its meters and then the node's, when sampled */
    size_t sampled_count;
    struct series series;
    double min_interval_s;
    double read_time_s;
    double attribution_time_s; /* when the account wants its next sample */
    double next_sample_time_s;
    double demanded_time_s;
};

/* Takes the first sample. The arguments must outlive the result, which is NULL
 * if memory ran out. */
struct sampler *sampler_create(const struct machine *machine,
                               const struct jm_config *config,
                               const struct job *job,
                               const struct spool *spool);
void sampler_destroy(struct sampler *sampler);

/* No shorter than the site's minimum. The account adds samples to a long one.
 */
void sampler_set_interval(struct sampler *sampler, double interval_s);

/* Reads the meters when that is due, and returns when it is due next. */
double sampler_tick(struct sampler *sampler, double time_s);

/* Samples now, for the end of the job. */
void sampler_sample(struct sampler *sampler, double time_s);

/* Samples now, for the end of a step, unless the job has caused a sample within
 * the site's minimum interval: fine-grained energy is a side channel. Returns
 * whether it did.
 */
bool sampler_sample_on_demand(struct sampler *sampler, double time_s);

/* Holds back the next sample. Reads that guard against wraps go on. */
void sampler_pause(struct sampler *sampler, double until_time_s);

void sampler_add_records(struct sampler *sampler, uint32_t flags,
                         struct records *records);

#endif
