/* The tables of `joulemark bandwidth --roofline`. */
#ifndef AGG_CLI_ROOFLINE_H
#define AGG_CLI_ROOFLINE_H

#include "agg/cli/support/table_command.h"

extern const struct jm_table_spec jm_roofline_steps, jm_roofline_phases,
    jm_roofline_ranks, jm_roofline_rank_phases;

#endif
