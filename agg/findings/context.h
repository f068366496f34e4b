/* What the rules look at, and how they word a finding. */
#ifndef AGG_FINDINGS_CONTEXT_H
#define AGG_FINDINGS_CONTEXT_H

#include "agg/findings/findings.h"
#include "agg/view/value.h"
#include "common/array.h"

/* These are for the arguments of finding_append(). */
#define SECONDS(number) JM_FORMAT(JM_KIND_SECONDS, number)
#define PERCENT(number) JM_FORMAT(JM_KIND_SHARE, number)
#define BYTES(number) JM_FORMAT(JM_KIND_BYTES, number)
#define BANDWIDTH(number) JM_FORMAT(JM_KIND_BYTES_PER_S, number)

/* The ranks of one step on one node. */
struct node_ranks {
    const struct report_rank *ranks;
    size_t count;
};

struct rule_context {
    const struct jm_source *source;
    const struct jm_thresholds *limits;
    size_t rank_count;
    size_t node_count;
    struct world *worlds; /* one for each row of REPORT_WORLDS */
    size_t world_count;
    const struct report_rank **members; /* the memory of the worlds' ranks */

    const char *rule; /* the one at work */
    bool fatal;
    struct array findings;
    struct finding spare;
    /* After a failure the functions here go on harmlessly. */
    bool failed;
    struct jm_error *error;
};

void context_start(struct rule_context *context);
/* Leaves the findings. */
void context_end(struct rule_context *context);

/* Zeroed memory for the caller to free, or NULL. */
void *context_allocate(struct rule_context *context, size_t count, size_t size);

/* One owner's rows of a sorted table, for the caller to free. */
void *context_read(struct rule_context *context, enum report_table table,
                   int32_t owner_row, size_t *count);

/* A whole table, which belongs to the report. */
const void *context_rows(struct rule_context *context, enum report_table table,
                         size_t *count);

int32_t context_row(const struct rule_context *context,
                    const struct report_rank *rank);

/* Moves `local`, which starts zeroed, to the next. False after the last. */
bool context_next_node_ranks(const struct rule_context *context,
                             struct node_ranks *local);

/* One step may run several programs in turn. */
bool context_ran_together(const struct report_rank *a,
                          const struct report_rank *b);

/* Whether `rule` has a finding on that step and node; JM_NONE matches all. */
bool context_found(const struct rule_context *context, const char *rule,
                   int32_t step, int32_t node_row);

/* Adds a finding that blames `rank`, or nothing yet if that is NULL, and could
 * save `core_s`. It is valid until the next is added, and never NULL.
 */
struct finding *context_add(struct rule_context *context,
                            const struct report_rank *rank, double core_s);

/* The CPUs that a rank stands for: its share of its node's. */
double context_rank_cpus(const struct rule_context *context,
                         const struct report_rank *rank);
/* The core-seconds of keeping all of a world's ranks for `time_s`. */
double context_world_core_s(const struct rule_context *context,
                            const struct world *world, double time_s);

/* Appends to one of a finding's texts. */
JM_PRINTF(2, 3)
void finding_append(char *text, const char *format, ...);
/* Appends "rank 5 on n2", with the step if other steps have ranks. */
void finding_append_rank(char *text, const struct rule_context *context,
                         const struct report_rank *rank);
/* Appends `before` and " in phase solve", unless `phase_row` is JM_NONE. */
void finding_append_phase(char *text, const struct rule_context *context,
                          const char *before, int32_t phase_row);

#endif
