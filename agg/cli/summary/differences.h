/* In words, why a second run may have taken longer than a first. */
#ifndef AGG_CLI_SUMMARY_DIFFERENCES_H
#define AGG_CLI_SUMMARY_DIFFERENCES_H

#include "agg/report/source.h"
#include "agg/view/text_layout.h"

/* Writes what grew, and what differed in the runs' circumstances. */
int jm_differences_write(struct text_layout *layout,
                         const struct jm_source runs[2],
                         struct jm_error *error);

#endif
