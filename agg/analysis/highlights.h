/* Picks the rows of a report that a summary mentions. Pointers are into the
 * source, and NULL where there is no such row.
 */
#ifndef AGG_ANALYSIS_HIGHLIGHTS_H
#define AGG_ANALYSIS_HIGHLIGHTS_H

#include "agg/report/source.h"

/* The ranks, or tasks, of the step that had most. */
int32_t highlight_rank_count(const struct jm_source *source);

/* The note on `topic` that concerns most nodes. */
const struct report_note *highlight_note(const struct jm_source *source,
                                         const char *topic);

/* The rank with the highest peak of memory. */
const struct report_rank *
highlight_largest_rank(const struct jm_source *source);

/* The ranks with the least, the median and the most memory bandwidth. */
struct jm_spread {
    const struct report_rank *least;
    const struct report_rank *median;
    const struct report_rank *most;
};

struct jm_spread highlight_bandwidth(const struct jm_source *source);

/* Fill `rows` with the `limit` that took longest, longest first, and return how
 * many there are. Calls that start or end MPI do not count.
 */
size_t highlight_top_calls(const struct jm_source *source, size_t *rows,
                           size_t limit);
size_t highlight_top_phases(const struct jm_source *source, size_t *rows,
                            size_t limit);

#endif
