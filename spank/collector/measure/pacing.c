#include "spank/collector/measure/pacing.h"

#include <math.h>

#include "common/clock.h"

/* Of a core. */
#define DEFAULT_SHARE 0.0003
#define CHOSEN_SHARE 0.01
/* One of a few tasks is not put off while a delay would be much of the job. */
#define CHEAP_CHECKPOINT_S 0.002
#define YOUNG_JOB_S 60.0
#define GAP_MIN_S 0.05
#define GAP_MAX_S 60.0

double pacing_affordable_gap_s(const struct pacing *pacing,
                               const struct jm_sampler *sampler)
{
    if (pacing->cost_s < CHEAP_CHECKPOINT_S
        && sampler->end_time_s - sampler->start_time_s < YOUNG_JOB_S)
        return 0;
    return pacing->cost_s
           / (pacing->interval_is_chosen ? CHOSEN_SHARE : DEFAULT_SHARE);
}

void pacing_plan(struct pacing *pacing, double cost_s,
                 const struct jm_sampler *sampler, struct step_list running)
{
    double age_s = sampler->end_time_s - sampler->start_time_s;
    double gap_s = sampler->interval_s;

    pacing->cost_s = cost_s;
    pacing->last_time_s = clock_now_s();
    /* Young steps are sampled sooner, so that short ones are seen at all. */
    for (size_t i = 0; i < running.count; i++) {
        const struct jm_step *row = step_row(running.steps[i]);

        gap_s = fmin(gap_s, row->end_time_s - row->start_time_s);
    }
    /* One costly checkpoint must not hide the rest of a short job. */
    gap_s = fmax(gap_s, fmin(pacing_affordable_gap_s(pacing, sampler), age_s));
    pacing->next_time_s =
        pacing->last_time_s + fmin(fmax(gap_s, GAP_MIN_S), GAP_MAX_S);
}
