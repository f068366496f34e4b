/* A job as a trace in the JSON Trace Event Format, which Perfetto opens. Each
 * node is a process with counters of power, and each rank one of its threads.
 */
#ifndef AGG_CLI_SUPPORT_TRACE_H
#define AGG_CLI_SUPPORT_TRACE_H

#include "agg/report/source.h"

/* Writes the wanted ranks, and the nodes that have one. Without a choice of
 * ranks it writes all nodes. The caller checks `out` for failed writes.
 */
int jm_trace_write(const struct jm_source *source, FILE *out,
                   struct jm_error *error);

#endif
