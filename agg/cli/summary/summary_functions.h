/* The lines of a summary that say which functions took the time. */
#ifndef AGG_CLI_SUMMARY_SUMMARY_FUNCTIONS_H
#define AGG_CLI_SUMMARY_SUMMARY_FUNCTIONS_H

#include "agg/report/source.h"
#include "agg/view/text_layout.h"

/* Up to `list_lines` functions get a line each. With 0, they share one. Returns
 * whether any was named.
 */
bool jm_summary_write_functions(struct text_layout *layout,
                                const struct jm_source *source,
                                size_t list_lines);

#endif
