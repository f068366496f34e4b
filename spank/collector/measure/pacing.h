/* When the next checkpoint is due. One of many tasks is put off until it costs
 * no more than a small share of a core, but never by more than the job's age.
 */
#ifndef SPANK_COLLECTOR_MEASURE_PACING_H
#define SPANK_COLLECTOR_MEASURE_PACING_H

#include "spank/collector/tasks/step.h"

/* Starts zeroed, and a checkpoint is then due at once. */
struct pacing {
    bool interval_is_chosen; /* by the user, who then accepts a higher cost */
    double cost_s;           /* the CPU time of the last checkpoint */
    double last_time_s;
    double next_time_s;
};

/* Takes note of a checkpoint that has just been made, and plans the next. */
void pacing_plan(struct pacing *pacing, double cost_s,
                 const struct jm_sampler *sampler, struct step_list running);

/* The least gap at which checkpoints stay within their share. */
double pacing_affordable_gap_s(const struct pacing *pacing,
                               const struct jm_sampler *sampler);

#endif
