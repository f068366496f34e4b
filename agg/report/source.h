/* An open report with the tables that every reader looks things up in. */
#ifndef REPORT_SOURCE_H
#define REPORT_SOURCE_H

#include "agg/report/reader.h"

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

#endif
