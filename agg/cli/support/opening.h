/* From what a user names to an open report: here, in parts or in the archive.
 */
#ifndef AGG_CLI_SUPPORT_OPENING_H
#define AGG_CLI_SUPPORT_OPENING_H

#include "agg/report/reader.h"

/* Opens the report, after merging the parts if they are newer. Says on standard
 * error what the merge skipped.
 */
struct report *jm_operand_open(const char *text, struct jm_error *error);

/* The same, for a command that opens nothing else and only prints. If the
 * report is in the archive, root gives up its rights before it reads it.
 */
struct report *jm_operand_open_to_print(const char *text,
                                        struct jm_error *error);

#endif
