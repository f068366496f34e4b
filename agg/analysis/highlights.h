/* Picks the rows of a report that a summary mentions. Pointers are into the
 * source, and NULL where there is no such row.
 */
#ifndef AGG_ANALYSIS_HIGHLIGHTS_H
#define AGG_ANALYSIS_HIGHLIGHTS_H

#include <limits.h>

#include "agg/report/source.h"

/* The size of the largest MPI_COMM_WORLD or, without MPI, of the largest step.
 */
int32_t highlight_rank_count(const struct jm_source *source);

/* The step that used most CPU time, of those whose program is known. */
const struct report_step *
highlight_busiest_step(const struct jm_source *source);

/* Sets `name` to the program that did the work, or else to the job's name. It
 * is "" if all that is known is a launcher or an interpreter.
 */
void highlight_application(const struct jm_source *source,
                           char name[NAME_MAX + 1]);

/* Sets `title` to the job's name. If that is only a launcher's, or one that
 * Slurm gives by default, the application takes its place.
 */
void highlight_title(const struct jm_source *source, char title[NAME_MAX + 1]);

/* The job's peak of memory on its fullest node, or NaN. */
double highlight_memory_peak_bytes(const struct jm_source *source);

/* 0 unless every node of the job has told. */
int64_t highlight_allocated_cpus(const struct jm_source *source);

/* The note on `topic` that concerns most nodes. */
const struct report_note *highlight_note(const struct jm_source *source,
                                         const char *topic);

/* The rank with the highest peak of memory. */
const struct report_rank *
highlight_largest_rank(const struct jm_source *source);

/* The ranks with the least and the most memory bandwidth, and the median. */
struct jm_spread {
    const struct report_rank *least;
    const struct report_rank *most;
    double median_bytes_per_s;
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
