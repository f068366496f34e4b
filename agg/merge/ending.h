/* How a rank, a step and the job ended. */
#ifndef AGG_MERGE_ENDING_H
#define AGG_MERGE_ENDING_H

#include "agg/report/schema.h"

/* By a status from wait(2), or JM_NONE. */
struct report_ending ending_of_status(int32_t wait_status, bool running);

/* A whole ends as its gravest part does, and the first failure counts. */
void ending_fold(struct report_ending *whole, double *whole_time_s,
                 struct report_ending part, double time_s);

/* What explains a job's end, gathered node by node. Starts zeroed. */
struct post_mortem {
    int32_t slurm_state;
    /* The first rank to fail, if `certainty` is above 0. */
    int certainty;
    int32_t rank_row;
    int32_t step;
    bool is_batch_script;
    double time_s;
    struct report_ending ending;
};

/* Takes a value of JM_KEY_STATE. */
void post_mortem_add_state(struct post_mortem *post_mortem, const char *state);

/* A rank as the merge has it, which this may find to be out of memory. */
struct post_mortem_rank {
    struct report_rank *row;
    int32_t index;
    const struct jm_task *task;
    const char *last_call; /* or NULL */
    int32_t step_state;    /* on its node */
    int64_t memory_limit_bytes;
};

void post_mortem_add_rank(struct post_mortem *post_mortem,
                          const struct post_mortem_rank *rank);

/* `last_end_time_s` is when the job's last step ended. */
void post_mortem_settle_step(const struct post_mortem *post_mortem,
                             struct report_step *step, double last_end_time_s);

/* `job` has the ending that its steps give it. */
void post_mortem_settle_job(const struct post_mortem *post_mortem,
                            struct report_job *job);

#endif
