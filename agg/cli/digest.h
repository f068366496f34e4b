/* Picks out of a report what its summary speaks of. Pointers are into the
 * source, and NULL where there is nothing to say.
 */
#ifndef JM_CLI_DIGEST_H
#define JM_CLI_DIGEST_H

#include "agg/cli/source.h"

struct jm_laggard {
    const struct report_rank *rank;
    double others_compute_s; /* the mean of the rest of its world */
};

/* The ranks, or tasks, of the step that had most. */
int32_t jm_digest_rank_count(const struct jm_source *source);

/* The note on `topic` that concerns most nodes. */
const struct report_note *jm_digest_note(const struct jm_source *source,
                                         const char *topic);

/* The rank with the highest peak of memory. */
const struct report_rank *
jm_digest_largest_rank(const struct jm_source *source);

/* The rank that kept most of its world waiting in MPI, if one clearly did. */
struct jm_laggard jm_digest_laggard(const struct report_rank *ranks,
                                    size_t rank_count, size_t world_count);

/* Fill `rows` with the `limit` that took longest, longest first, and return how
 * many there are. Calls that start or end MPI do not count.
 */
size_t jm_digest_top_calls(const struct jm_source *source, size_t *rows,
                           size_t limit);
size_t jm_digest_top_phases(const struct jm_source *source, size_t *rows,
                            size_t limit);

#endif
