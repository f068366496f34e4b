/* The tables that spread a job's energy over its steps, ranks and phases. */
#ifndef AGG_CLI_SUPPORT_ENERGY_ROWS_H
#define AGG_CLI_SUPPORT_ENERGY_ROWS_H

#include "agg/cli/support/table_command.h"

#define JM_NO_ENERGY                                                           \
    "energy is missing: no meter was read; 'joulemark show' says why"

/* Each sums to the job's energy, with the remainder as its last row. */
extern const struct jm_table_spec jm_energy_by_step;
extern const struct jm_table_spec jm_energy_by_rank;
extern const struct jm_table_spec jm_energy_by_phase;

#endif
