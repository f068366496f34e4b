/* What the commands show of the energy ledger. */
#ifndef JM_CLI_ENERGY_H
#define JM_CLI_ENERGY_H

#include "agg/cli/common/listing.h"
#include "agg/view/sheet.h"

#define JM_NO_ENERGY                                                           \
    "energy is missing: no meter was read; 'joulemark show' says why"

/* Each sums to the job's energy, with the remainder as its last row. */
extern const struct jm_listing jm_energy_by_step;
extern const struct jm_listing jm_energy_by_rank;
extern const struct jm_listing jm_energy_by_phase;

/* Writes the lines that follow the job's total in its summary. */
void jm_energy_summarise(struct jm_sheet *sheet, const struct report_job *job);

#endif
