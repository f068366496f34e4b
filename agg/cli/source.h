/* An open report with the tables that every command looks things up in, and the
 * cells that several commands make of them.
 */
#ifndef JM_CLI_SOURCE_H
#define JM_CLI_SOURCE_H

#include "agg/report/reader.h"
#include "agg/view/value.h"

struct jm_source {
    struct report *report;
    const struct report_job *job;
    const struct report_node *nodes;
    const struct report_step *steps;
    const struct report_binding *bindings;
    const struct report_phase *phases;
    const struct report_call *calls;
    const struct report_note *notes;
    const struct report_rank *ranks;
};

/* Takes `report` over, even on failure. If that is NULL, fails and leaves
 * `error` as it is.
 */
int jm_source_load(struct jm_source *source, struct report *report,
                   struct jm_error *error);
void jm_source_close(struct jm_source *source);

/* As Slurm spells it: a number, "batch" or "interactive". */
struct jm_value jm_step_value(int32_t step);
struct jm_value jm_quality_value(int32_t quality);
/* A figure that is marked if its quality is doubtful. */
struct jm_value jm_figure(double number, int32_t quality);

/* These are missing for JM_NONE. */
struct jm_value jm_node_value(const struct jm_source *source, int32_t row);
struct jm_value jm_phase_value(const struct jm_source *source, int32_t row);
struct jm_value jm_call_value(const struct jm_source *source, int32_t row);

#endif
