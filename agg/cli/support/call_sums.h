/* Sums the ranks' MPI calls by rank, by phase or by both. */
#ifndef AGG_CLI_SUPPORT_CALL_SUMS_H
#define AGG_CLI_SUPPORT_CALL_SUMS_H

#include "agg/cli/support/table_command.h"

/* What was summed over is JM_NONE. */
struct jm_call_sum {
    int32_t step;
    int32_t rank;
    int32_t node_row;
    int32_t phase_row;
    int32_t call_row;
    int32_t time_quality;
    int64_t count;
    int64_t bytes; /* missing if any term is */
    double time_s;
};

/* `breakdown` is a sum of enum jm_breakdown. Returns rows in order of step,
 * rank, phase and call, for the caller to free, or NULL. Memory grows with the
 * result, not with the report.
 */
struct jm_call_sum *jm_call_sums(const struct jm_source *source,
                                 unsigned breakdown, size_t *count,
                                 struct jm_error *error);

#endif
