/* What a job's energy cost, in words. */
#ifndef AGG_CLI_SUMMARY_ENERGY_SUMMARY_H
#define AGG_CLI_SUMMARY_ENERGY_SUMMARY_H

#include "agg/report/schema.h"
#include "agg/view/text_layout.h"

/* Writes the lines that follow the job's total in its summary. */
void jm_energy_summarise(struct text_layout *layout,
                         const struct report_job *job, bool with_mpi);

#endif
