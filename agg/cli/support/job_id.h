/* Job ids as sacct prints them: 49_1 in an array, 4+1 in a heterogeneous job,
 * and either with a step, as in 4.0 or 49_1.batch.
 */
#ifndef AGG_CLI_SUPPORT_JOB_ID_H
#define AGG_CLI_SUPPORT_JOB_ID_H

#include <stdio.h>

#include "agg/report/schema.h"
#include "jm/error.h"

#define JM_JOB_ID_BYTES 24

/* For such an id, sets `plain` to the number that the job's report has, and
 * returns that. Returns any other text as it is, and so the name of a file that
 * exists. NULL if the array has no such element.
 */
const char *jm_job_id_resolve(const char *text, char plain[JM_JOB_ID_BYTES],
                              struct jm_error *error);

/* Whether `text` is the id of the job's whole array. Slurm gives that same
 * number to one of the elements.
 */
bool jm_job_id_names_array(const char *text, const struct report_job *job);

/* If `text` is the id of an array, writes a table of the elements that have a
 * report here or in the archive. Returns 1 if it did, 0 if not, or -1.
 */
int jm_job_id_list_array(const char *text, FILE *out, struct jm_error *error);

#endif
