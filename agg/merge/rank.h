/* What the files that write a rank's rows share. */
#ifndef AGG_MERGE_RANK_H
#define AGG_MERGE_RANK_H

#include "agg/merge/node.h"
#include "agg/merge/worlds.h"

/* The rank at hand. Its arrays keep their memory for the next. */
struct rank {
    struct job_tables *job;
    int32_t index;
    const struct node_task *task;
    struct report_rank row;
    bool may_demangle;
    double on_cpu_share; /* this and the next are NaN if they are unknown */
    double cpu_wait_share;
    bool has_helpers; /* whether its helper threads' time in MPI is left out */
    char world[WORLDS_NAME_BYTES];
    struct array records[JM_RECORD_CALL_SITES + 1]; /* rows, by record type */
    struct array names;                             /* const char * */
    struct array phases; /* struct report_rank_phase, one per jm_phase */
};

/* Writes the rows that come from the MPI library, and completes the rank's. */
void rank_write_mpi(struct rank *rank, struct node *node,
                    const struct jm_rank *summary);

/* The rows of the report for a row of the rank's PHASES, and for the MPI call
 * with a name of its NAMES. Each may be JM_NONE.
 */
int32_t rank_phase_row(const struct rank *rank, int32_t index);
int32_t rank_call_row(struct rank *rank, int32_t name);

#endif
