/* What a job's energy cost, in words. */
#ifndef AGG_CLI_SUMMARY_ENERGY_SUMMARY_H
#define AGG_CLI_SUMMARY_ENERGY_SUMMARY_H

#include "agg/report/schema.h"
#include "agg/view/sheet.h"

/* Writes the lines that follow the job's total in its summary. */
void jm_energy_summarise(struct jm_sheet *sheet, const struct report_job *job);

#endif
