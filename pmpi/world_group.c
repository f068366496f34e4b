#include "pmpi/world_group.h"

#include "pmpi/abi.h"

static bool has_comm_world;
static word newest_session; /* 0 once any has ended */

void world_group_add_source(word session_address)
{
    if (!session_address)
        has_comm_world = true;
    else if (abi.known)
        newest_session = abi_handle_at(session_address, 0);
}

void world_group_remove_source(bool is_session)
{
    if (is_session)
        newest_session = 0;
    else
        has_comm_world = false;
}

bool world_group_get(word *group)
{
    if (has_comm_world)
        return abi.mpi.comm_group(abi.is.comm_world, group) == 0;
    return newest_session && abi.mpi.group_from_session_pset
           && abi.mpi.group_from_session_pset(newest_session, "mpi://WORLD",
                                              group)
                  == 0;
}
