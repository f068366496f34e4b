/* What happens when MPI or one of its sessions starts and ends. All of these
 * keep errno.
 */
#ifndef PMPI_WORLD_H
#define PMPI_WORLD_H

#include "pmpi/call.h"

/* Joins the collector before MPI starts its threads, so that they inherit the
 * collector's counters.
 */
void world_before_init(const struct call_description *calls, unsigned count);

void world_before_finalize(word caller, word frame);

/* For recorded calls that have succeeded. MPI_Init has 0 for the address. */
void world_after_init(word session_address);
void world_after_finalize(bool of_session);

#endif
