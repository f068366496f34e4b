#include "spank/collector/exchange/liveness.h"

#include <math.h>

#include "common/clock.h"
#include "spank/collector/exchange/controller.h"
#include "spank/collector/exchange/election.h"
#include "spank/system/loop.h"

/* The gap doubles with each question, so a week's job asks ten at most. */
#define FIRST_GAP_S 600.0
/* How long after the other nodes' an epilog can come where no step runs. */
#define EPILOG_DELAY_MAX_S 60.0

void liveness_note_end_elsewhere(struct liveness *liveness)
{
    if (liveness->told_time_s == 0)
        liveness->told_time_s = clock_now_s();
}

static void ask(struct liveness *liveness, const struct context *context)
{
    liveness->question_count++;
    controller_start(&liveness->question, context->job->facts.id);
}

static bool hear_answer(struct liveness *liveness,
                        const struct context *context)
{
    static struct controller_answer answer;

    if (!liveness->question.is_started
        || worker_is_running(&liveness->question))
        return false;
    controller_read(&liveness->question, &answer);
    worker_release(&liveness->question);
    return controller_says_over(&answer, context->job);
}

bool liveness_advance(struct liveness *liveness, const struct context *context)
{
    double gap_s = ldexp(FIRST_GAP_S, liveness->question_count);
    enum election_result result = election_poll(&liveness->election, context);
    bool is_over = hear_answer(liveness, context);

    if (result != ELECTION_RUNNING)
        send_release(&liveness->election);
    if (result == ELECTION_WON)
        ask(liveness, context);
    if (liveness->idle_time_s == 0
        || measurement_step_count(context->measurement) > 0) {
        liveness->idle_time_s = clock_now_s();
        liveness->told_time_s = 0;
        loop_wake_by(liveness->idle_time_s + gap_s);
        return false;
    }
    if (loop_is_due(liveness->idle_time_s + gap_s)) {
        liveness->idle_time_s = clock_now_s();
        if (!election_start(&liveness->election, context, MESSAGE_PING))
            ask(liveness, context);
    }
    return is_over
           || (liveness->told_time_s > 0
               && loop_is_due(liveness->told_time_s + EPILOG_DELAY_MAX_S));
}

void liveness_release(struct liveness *liveness)
{
    send_release(&liveness->election);
    worker_release(&liveness->question);
}
