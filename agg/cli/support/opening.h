/* From what a user names to an open report: here, in parts or in the archive.
 */
#ifndef AGG_CLI_SUPPORT_OPENING_H
#define AGG_CLI_SUPPORT_OPENING_H

#include "agg/site/archive/sandbox.h"

/* Opens the report, after merging the parts if they are newer. Says on standard
 * error what the merge skipped. If the report is in the archive, root first
 * gives up its rights for good. So the command can then only print: see
 * saving.h.
 */
struct report *jm_operand_open(const char *text, struct jm_error *error);

/* The same in two steps, for a command that needs root's rights in between.
 * The first opens a report only if it is not the archive's, and the second
 * opens the rest. The caller closes the reports, even after a failure.
 */
int jm_operand_find(const char *text, struct sandbox_report *found,
                    struct jm_error *error);
int jm_operand_open_found(struct sandbox_report *found, size_t count,
                          struct jm_error *error);

#endif
