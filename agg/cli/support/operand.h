/* From what a user names (a report, parts or a job id) to files. */
#ifndef AGG_CLI_SUPPORT_OPERAND_H
#define AGG_CLI_SUPPORT_OPERAND_H

#include <limits.h>

#include "agg/merge/merge.h"

/* Where an operand's files are or would be. Either may not exist. */
struct jm_operand {
    char report[PATH_MAX];
    char parts[PATH_MAX]; /* a directory or one part; "" if there can be none */
    bool is_job_id;
};

int jm_operand_parse(const char *text, struct jm_operand *operand,
                     struct jm_error *error);

/* Whether the text is a number, with any spaces around it. */
bool jm_operand_is_job_id(const char *text);

/* Whether the name is that of one node's part. */
bool jm_operand_is_part(const char *path);

/* Fails if writing to `output` would destroy the operand's report. */
int jm_operand_guard(const char *text, const char *output,
                     struct jm_error *error);

/* merge_parts(). After a success, and unless `quietly`, says on standard error
 * what was skipped. After a failure, `error` is all that there is to say.
 */
enum merge_result jm_merge(struct merge_request request, bool quietly,
                           struct jm_error *error);

#endif
