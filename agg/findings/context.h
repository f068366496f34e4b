/* What a rule is, what it can look at, and how it adds a finding. */
#ifndef AGG_FINDINGS_CONTEXT_H
#define AGG_FINDINGS_CONTEXT_H

#include "agg/analysis/efficiency.h"
#include "agg/findings/finding.h"
#include "agg/report/source.h"
#include "agg/view/value.h"
#include "common/array.h"
#include "jm/config.h"

/* A job of many steps may have the same fault in each. */
#define FINDINGS_PER_RULE_MAX 5

/* These format a number with its unit, for a "%s" of finding_append(). */
#define SECONDS(number) JM_FORMAT(JM_KIND_SECONDS, number)
#define PERCENT(number) JM_FORMAT(JM_KIND_SHARE, number)
#define BYTES(number) JM_FORMAT(JM_KIND_BYTES, number)
#define BANDWIDTH(number) JM_FORMAT(JM_KIND_BYTES_PER_S, number)

struct rule_context;

struct rule {
    const char *name; /* users' scripts and the archive depend on it */
    /* Adds the rule's findings. It adds none if a figure that it needs is
     * missing (NaN), so it compares in a way that is false for NaN.
     */
    void (*apply)(struct rule_context *context);
    bool fatal; /* its findings explain why the job died or stalled */
    /* Optional: the threshold that a site may change, as its key under
     * [findings] and its default in seconds or as a fraction of 1. The key also
     * needs a row in common/config/keys.c, so that all programs accept it.
     */
    const char *threshold_key;
    double threshold_default;
};

/* If memory runs out or the report is damaged, `failed` is set and the
 * functions below return no rows. So a rule needs no error handling.
 */
struct rule_context {
    const struct jm_source *source;
    const struct jm_config *config;
    size_t rank_count;
    size_t node_count;
    bool has_many_steps;  /* apart from the batch script */
    struct world *worlds; /* one for each row of REPORT_WORLDS */
    size_t world_count;
    const struct report_rank **members; /* the storage of the worlds' ranks */

    const struct rule *rule; /* the one that is being applied */
    double threshold;        /* of that rule */
    struct array findings;
    struct finding spare; /* is filled and dropped when memory has run out */
    bool failed;
    struct jm_error *error;
};

/* The ranks of one step on one node. */
struct node_ranks {
    const struct report_rank *ranks;
    size_t count;
};

/* The caller sets `source`, `config` and `error` first, and zeroes the rest. */
void context_start(struct rule_context *context);

/* Frees all but the findings. */
void context_end(struct rule_context *context);

/* The site's value for a rule's threshold, or else its default. */
double context_threshold(const struct rule_context *context,
                         const struct rule *rule);

/* Returns zeroed memory for the caller to free, or NULL. */
void *context_allocate(struct rule_context *context, size_t count, size_t size);

/* Reads the rows that belong to one rank, node or meter, from a table that is
 * sorted by that first column. The caller frees them.
 */
void *context_read(struct rule_context *context, enum report_table table,
                   int32_t owner_row, size_t *count);

/* Returns a whole table, which belongs to the report. */
const void *context_rows(struct rule_context *context, enum report_table table,
                         size_t *count);

/* The rank's row in REPORT_RANKS. */
int32_t context_row(const struct rule_context *context,
                    const struct report_rank *rank);

/* Moves `local`, which starts zeroed, to the ranks of the next node or step.
 * Returns false after the last.
 */
bool context_next_node_ranks(const struct rule_context *context,
                             struct node_ranks *local);

/* Whether two ranks overlap in time. One step may run programs in turn. */
bool context_ran_together(const struct report_rank *a,
                          const struct report_rank *b);

/* Whether `rule` has a finding on that step and node. JM_NONE matches all. */
bool context_found(const struct rule_context *context, const struct rule *rule,
                   int32_t step, int32_t node_row);

/* Whether `rule` has a finding on a step of the rank's world, which under
 * mpirun spans two steps.
 */
bool context_found_near(const struct rule_context *context,
                        const struct rule *rule,
                        const struct report_rank *rank);

/* Adds a finding, whose three texts the rule then writes. It blames `rank`,
 * which may be NULL. `core_s` is what could be saved, or NaN. The result is
 * never NULL, and is valid until the next finding is added.
 */
struct finding *context_add(struct rule_context *context,
                            const struct report_rank *rank, double core_s);

/* A rank's share of the CPUs that the job has on its node. */
double context_rank_cpus(const struct rule_context *context,
                         const struct report_rank *rank);

/* The core-seconds that all of a world's ranks use in `time_s`. */
double context_world_core_s(const struct rule_context *context,
                            const struct world *world, double time_s);

/* Appends to a finding's message, evidence or action. */
JM_PRINTF(2, 3)
void finding_append(char *text, const char *format, ...);

/* Appends "rank 5 on n2", with the step if other steps have ranks. */
void finding_append_rank(char *text, const struct rule_context *context,
                         const struct report_rank *rank);

/* Appends `before` and " in phase solve", unless `phase_row` is JM_NONE. */
void finding_append_phase(char *text, const struct rule_context *context,
                          const char *before, int32_t phase_row);

#endif
