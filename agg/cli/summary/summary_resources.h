/* The summary's lines on what the job used of its request. */
#ifndef AGG_CLI_SUMMARY_SUMMARY_RESOURCES_H
#define AGG_CLI_SUMMARY_SUMMARY_RESOURCES_H

#include "agg/report/source.h"
#include "agg/view/text_layout.h"

/* Adds "rank 3 on n2", with the step if the job has several. */
void jm_summary_add_rank(struct text_layout *layout,
                         const struct jm_source *source,
                         const struct report_rank *rank);

/* The line on the GPUs whose activity was measured. */
void jm_summary_write_gpus(struct text_layout *layout,
                           const struct jm_source *source);

/* The lines on CPU time and memory, or one for both if only one is left. */
void jm_summary_write_use(struct text_layout *layout,
                          const struct jm_source *source);

/* The request, and what the next run should ask for. */
void jm_summary_write_request(struct text_layout *layout,
                              const struct jm_source *source);

#endif
