/* The site's copy: the node's part goes into the archive's inbox, and the job's
 * last node has it filed.
 */
#ifndef SPANK_COLLECTOR_PUBLISH_FILING_H
#define SPANK_COLLECTOR_PUBLISH_FILING_H

#include "spank/collector/publish/publication.h"

/* Runs as the archive's user. For PUBLISH_JOB_END it delivers the part, and for
 * any other kind it only tells the other nodes to wait for this one.
 */
enum publication_result filing_run(const struct publication_task *task,
                                   const char *archive);

#endif
