/* Writes the jobs' energy into Slurm's own accounting, with sacctmgr. */
#ifndef AGG_SITE_SLURM_WRITEBACK_H
#define AGG_SITE_SLURM_WRITEBACK_H

#include "agg/site/index/database.h"

enum writeback_outcome {
    WRITEBACK_DUE,
    WRITEBACK_DONE_BEFORE,
    WRITEBACK_TAKEN,       /* the field has something else */
    WRITEBACK_NO_FIGURE,   /* its energy is missing or partial */
    WRITEBACK_NO_RECORD,   /* Slurm has none that has ended */
    WRITEBACK_UNREACHABLE, /* sacctmgr would change another record */
    WRITEBACK_OUTCOME_COUNT,
};

/* Starts zeroed but for `as_comment`. */
struct writeback {
    bool as_comment; /* is set too if Slurm is too old for ConsumedEnergy */
    size_t counts[WRITEBACK_OUTCOME_COUNT];
    FILE *commands; /* sacctmgr's, a line for each job that is due */
};

/* Works out the commands for the jobs in the view `picked`. */
int writeback_plan(struct writeback *writeback, struct database *database);

/* Runs them in one session of sacctmgr. Fails unless each changed a record. */
int writeback_run(const struct writeback *writeback, struct jm_error *error);

void writeback_release(struct writeback *writeback);

#endif
