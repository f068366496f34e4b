/* The group of all ranks. It comes from MPI_COMM_WORLD, or from a session in a
 * program that has not called MPI_Init.
 */
#ifndef PMPI_WORLD_GROUP_H
#define PMPI_WORLD_GROUP_H

#include <stdbool.h>

#include "pmpi/base.h"

/* Called after MPI or a session has started. MPI_Init has 0 for the address. */
void world_group_add_source(word session_address);

/* Called after MPI or any session has ended. */
void world_group_remove_source(bool is_session);

/* Gives the group, for the caller to free. The ABI must be known. */
bool world_group_get(word *group);

#endif
