/* What one collector measures of the whole node: meters and CPU use. */
#ifndef SPANK_COLLECTOR_MEASURE_SAMPLER_H
#define SPANK_COLLECTOR_MEASURE_SAMPLER_H

#include "common/records.h"
#include "spank/collector/billing/attribution.h"

struct sampler;

/* Takes the first sample. The arguments must outlive the result, which is NULL
 * if memory ran out. */
struct sampler *sampler_create(const struct machine *machine,
                               const struct jm_config *config,
                               const struct job *job,
                               const struct spool *spool);
void sampler_destroy(struct sampler *sampler);

/* Its start, its interval and the time of its latest sample. */
const struct jm_sampler *sampler_row(const struct sampler *sampler);

/* These belong to the sampler, and callers may add to them. The CPUs are those
 * that a task of the job was allowed to use.
 */
struct notes *sampler_notes(struct sampler *sampler);
struct cpu_list *sampler_used_cpus(struct sampler *sampler);
struct attribution *sampler_attribution(struct sampler *sampler);

/* The site's minimum overrules a shorter interval. With a long one, the energy
 * attribution still takes a sample on each whole second.
 */
void sampler_set_interval(struct sampler *sampler, double interval_s);

/* A step begins only after the site's Prolog, so the job's GPUs are now opened.
 * If the step leaves the hardware counters to another tool, so does the sampler
 * from now on.
 */
void sampler_begin_step(struct sampler *sampler,
                        const struct jm_options *options);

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
