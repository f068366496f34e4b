/* A job in words: what srun prints at the end, and `joulemark show`. */
#ifndef AGG_CLI_SUMMARY_SUMMARY_H
#define AGG_CLI_SUMMARY_SUMMARY_H

#include "agg/findings/findings.h"
#include "agg/view/cells.h"
#include "agg/view/text_layout.h"

#define JM_SUMMARY_TOO_SHORT                                                   \
    "the run was too short to judge its use of resources"

enum jm_summary_size {
    /* At most 10 lines. Only the one on missing energy may pass 80 columns. */
    JM_SUMMARY_BRIEF,
    JM_SUMMARY_SCREEN, /* 24 lines of 80 columns */
    JM_SUMMARY_ALL,    /* every finding and note, uncut */
};

/* Returns -1 with errno if writing failed. */
int jm_summary_write(const struct jm_source *source,
                     const struct diagnosis *diagnosis,
                     enum jm_summary_size size, FILE *out);

/* Adds `before` and what the finding could save, if that is known. */
void jm_summary_add_saving(struct text_layout *layout, const char *before,
                           const struct finding *finding);

/* What follows a merge: the brief summary of the report at `path`, and a line
 * with its absolute path. A job of more than `ranks_max` ranks gets one line in
 * place of the summary, and none does if that is 0.
 */
int jm_summary_announce(const char *path, size_t ranks_max, FILE *out,
                        struct jm_error *error);

#endif
