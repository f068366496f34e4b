/* One finding: what happened in a job, what it cost and what to change. */
#ifndef AGG_FINDINGS_FINDING_H
#define AGG_FINDINGS_FINDING_H

#include <stdbool.h>
#include <stdint.h>

#define FINDING_TEXT_BYTES 512

/* The texts quote users' names, so they may hold any byte. */
struct finding {
    const char *rule; /* "straggler", "hang", ... */
    bool fatal;       /* it explains why the job died or stalled */
    /* What it blames: JM_NONE, or a step, a rank's number and table rows. */
    int32_t step;
    int32_t rank;
    int32_t rank_row; /* JM_NONE also for a rank that left no data */
    int32_t node_row;
    int32_t phase_row;
    /* Estimates of what could be saved, or NaN. Findings may overlap, so these
     * do not add up.
     */
    double core_hours;
    double joules;
    bool is_upper_bound; /* only a part of that can really be saved */
    char message[FINDING_TEXT_BYTES];  /* what happened */
    char evidence[FINDING_TEXT_BYTES]; /* the figures behind that */
    char action[FINDING_TEXT_BYTES];   /* what to change */
};

#endif
