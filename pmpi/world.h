/* What happens around MPI_Init and MPI_Finalize. All of these keep errno. */
#ifndef PMPI_WORLD_H
#define PMPI_WORLD_H

#include "pmpi/call.h"

/* Joins the collector before MPI starts its threads, so that they inherit the
 * collector's counters.
 */
void world_before_init(const struct call_description *calls, unsigned count);

/* For recorded calls that have succeeded. */
void world_after_init(void);
void world_after_finalize(void);

#endif
