/* What went wrong in a job, what it cost and what to change. */
#ifndef AGG_FINDINGS_FINDINGS_H
#define AGG_FINDINGS_FINDINGS_H

#include "agg/analysis/efficiency.h"
#include "agg/findings/finding.h"
#include "agg/report/source.h"
#include "jm/config.h"

struct diagnosis {
    struct efficiency efficiency; /* missing if some MPI was not seen */
    /* The run was too short for the rules on the use of resources. */
    bool is_too_short;
    /* Why the job died comes first, and then the largest saving. */
    struct finding *findings;
    size_t finding_count;
};

/* Applies all rules. After a success, the caller releases `diagnosis`, or just
 * frees its findings, which are never NULL.
 */
int findings_diagnose(const struct jm_source *source,
                      const struct jm_config *config,
                      struct diagnosis *diagnosis, struct jm_error *error);
void findings_release(struct diagnosis *diagnosis);

#endif
