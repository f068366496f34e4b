/* The lines of a summary that say where the ranks' time and memory went. */
#ifndef AGG_CLI_SUMMARY_SUMMARY_WORK_H
#define AGG_CLI_SUMMARY_SUMMARY_WORK_H

#include "agg/analysis/efficiency.h"
#include "agg/view/cells.h"
#include "agg/view/text_layout.h"

/* Up to `list_lines` phases, and as many calls, get a line each. With 0, the
 * phases share one line and the calls another.
 */
void jm_summary_write_work(struct text_layout *layout,
                           const struct jm_source *source,
                           struct efficiency efficiency, size_t list_lines);

#endif
