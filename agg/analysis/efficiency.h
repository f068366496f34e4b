/* The efficiencies of the POP model. With U a rank's time outside MPI and T the
 * elapsed time without MPI's start and end: load balance is mean(U) / max(U),
 * communication is max(U) / T, and parallel is their product.
 */
#ifndef AGG_ANALYSIS_EFFICIENCY_H
#define AGG_ANALYSIS_EFFICIENCY_H

#include "agg/report/schema.h"

/* Each is from 0 to 1, or NaN without MPI ranks. */
struct efficiency {
    double parallel;
    double load_balance;
    double communication;
};

/* The ranks of one MPI_COMM_WORLD whose times are known. */
struct world {
    const struct report_rank **ranks; /* least compute_s first */
    size_t count;
    bool lacks_ranks;   /* it had more */
    int32_t other_step; /* than its first rank's; JM_NONE if all have that */
};

/* Time in MPI, and wall time, without the calls that start and end MPI. */
double efficiency_communication_s(const struct report_rank *rank);
double efficiency_active_s(const struct report_rank *rank);

/* A time as a share of the time of all the job's ranks. */
double efficiency_time_share(const struct report_job *job, double time_s);

/* The ranks' time in a function, without their helper threads'. */
double efficiency_call_s(const struct report_call *call);

/* Each world weighs as much as the time of its ranks. The result is missing if
 * one lacks ranks.
 */
struct efficiency efficiency_of(const struct world *worlds, size_t count);

#endif
