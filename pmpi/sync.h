/* What a synchronising collective adds to a plain call: the figures from which
 * waiting is estimated, and the end of an automatic phase.
 */
#ifndef PMPI_SYNC_H
#define PMPI_SYNC_H

#include "pmpi/call.h"

/* For a call that has just succeeded under a known ABI, and took `ticks`. */
void sync_record(struct jm_page_cell *cell, unsigned call, uint64_t bytes,
                 word comm, uint64_t ticks, word caller);

#endif
