/* Writes a report into one of the user's directories. It runs joulemark-merge,
 * which keeps HDF5 out of the collector. The caller has become the job's user.
 */
#ifndef SPANK_COLLECTOR_OUTPUT_REPORT_H
#define SPANK_COLLECTOR_OUTPUT_REPORT_H

#include "spank/collector/output/destination.h"
#include "spank/collector/output/outcome.h"

struct report_order {
    struct destination destination;
    struct byte_span parts;
    /* Earlier parts of this report are in a parts directory beside it. */
    bool has_parts_directory;
    /* More parts may come for the report, so that directory must stay. */
    bool keeps_parts_directory;
    /* If the merge fails, leave the parts for the user to merge. */
    bool is_last_try;
};

/* Only adds the parts to the parts directory, for a later report_write(). */
enum output_status report_stage(const struct report_order *order,
                                struct outcome *outcome);

enum output_status report_write(const struct report_order *order,
                                struct outcome *outcome);

#endif
