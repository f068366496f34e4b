/* The site's copy of a job, which reaches the archive through its inbox. */
#ifndef SPANK_COLLECTOR_OUTPUT_INBOX_H
#define SPANK_COLLECTOR_OUTPUT_INBOX_H

#include "spank/collector/output/outcome.h"
#include "spank/collector/spool/job.h"

/* Becomes the archive's user, and writes the parts into the job's directory in
 * the inbox. With `ingest` it then has them merged into the archive. If only
 * that fails, the result is OUTPUT_DONE: the next `joulemark acct` merges them.
 */
enum output_status inbox_deliver(const struct job *job,
                                 const struct jm_config *config,
                                 struct byte_span parts, bool ingest,
                                 struct outcome *outcome);

#endif
