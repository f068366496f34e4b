/* A job in words: what srun prints at the end, and `joulemark show`. */
#ifndef JM_CLI_SUMMARY_H
#define JM_CLI_SUMMARY_H

#include "agg/cli/source.h"

enum jm_summary_size {
    /* At most 10 lines. Only the one on missing energy may pass 80 columns. */
    JM_SUMMARY_BRIEF,
    /* At most 24 lines. Causes and remedies are never cut. */
    JM_SUMMARY_SCREEN,
};

/* Returns -1 with errno if writing failed. */
int jm_summary_write(const struct jm_source *source, enum jm_summary_size size,
                     FILE *out);

/* What follows a merge: the brief summary of the report at `path`, if wanted,
 * and a line with its absolute path.
 */
int jm_summary_announce(const char *path, bool with_summary, FILE *out,
                        struct jm_error *error);

#endif
