/* Reads a site's CSV file of prices or of carbon intensities. docs/billing.md
 * lists the forms that it takes.
 */
#ifndef AGG_RATES_RATE_FILE_H
#define AGG_RATES_RATE_FILE_H

#include "agg/rates/rate_amounts.h"
#include "agg/rates/rate_table.h"

/* Fills an empty table, which the caller releases even after a failure. What is
 * ambiguous is an error that names the line and the remedy.
 */
int rate_file_read(struct rate_table *table, const char *path,
                   enum rate_kind kind, struct jm_error *error);

#endif
