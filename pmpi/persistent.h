/* What each persistent request sends whenever it is started. All of these take
 * the address of a request, or of an array of them.
 */
#ifndef PMPI_PERSISTENT_H
#define PMPI_PERSISTENT_H

#include "pmpi/call.h"

/* For calls that have succeeded under a known ABI. */
void persistent_remember(word request, uint64_t bytes, bool is_message,
                         int peer);
void persistent_start(struct jm_counter_record *record, int count,
                      word requests);

/* To be called before any request is freed, as its handle may come back. */
void persistent_forget(word request);

#endif
