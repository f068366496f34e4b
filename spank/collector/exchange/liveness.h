/* Notices that a job has ended although no epilog came, as when slurmd was down
 * at the time. Only the job's first collector asks the controller, and only
 * while no step runs there. The others hear of the end from it.
 */
#ifndef SPANK_COLLECTOR_EXCHANGE_LIVENESS_H
#define SPANK_COLLECTOR_EXCHANGE_LIVENESS_H

#include "spank/collector/exchange/send.h"

/* Starts zeroed, and must stay in place until it is released. */
struct liveness {
    double idle_time_s; /* since when no step has run, or the last check */
    int question_count;
    double told_time_s; /* of the job's end on another node; else 0 */
    struct send election;
    struct worker question;
};

/* A gatherer has asked for this node's final part. */
void liveness_note_end_elsewhere(struct liveness *liveness);

/* Returns true if the job is over. Call before each wait, while it runs. */
bool liveness_advance(struct liveness *liveness, const struct context *context);

void liveness_release(struct liveness *liveness);

#endif
