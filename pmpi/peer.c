#include "pmpi/peer.h"

#include "pmpi/call.h"
#include "pmpi/world_group.h"

struct peer_cache peer_caches[CALL_NO_ROW + 1];
uint64_t peer_generation;

static int translate_in_group(word group, int rank)
{
    int world_rank = JM_NONE;
    word world = 0;
    int size = 0;

    abi.mpi.group_size(group, &size);
    if (rank >= size || !world_group_get(&world))
        return JM_NONE;
    abi.mpi.group_translate_ranks(group, 1, &rank, world, &world_rank);
    abi.mpi.group_free(&world);
    return world_rank < 0 ? JM_NONE : world_rank;
}

static bool get_group(enum peer_scope scope, word handle, word *group)
{
    int is_inter;

    if (scope == PEER_IN_WINDOW)
        return abi.mpi.win_get_group(handle, group) == 0;
    return abi.mpi.comm_test_inter(handle, &is_inter) == 0
           && (is_inter ? abi.mpi.comm_remote_group(handle, group)
                        : abi.mpi.comm_group(handle, group))
                  == 0;
}

static int translate(enum peer_scope scope, word handle, int rank)
{
    word group = 0;
    int world_rank;

    if (!get_group(scope, handle, &group))
        return JM_NONE;
    world_rank = translate_in_group(group, rank);
    abi.mpi.group_free(&group);
    return world_rank;
}

int peer_look_up(enum peer_scope scope, word handle, int rank)
{
    uint64_t current = __atomic_load_n(&peer_generation, __ATOMIC_RELAXED);
    struct peer_translation *set;
    struct peer_cache *cache;

    /* An error must come from the program's own call, not from our query. */
    if (!handle || handle == abi.is.comm_null || call_self.row == CALL_NO_ROW)
        return JM_NONE;
    cache = &peer_caches[call_self.row];
    if (cache->generation != current)
        *cache = (struct peer_cache){.generation = current};
    set = peer_set(cache, handle, rank);
    for (int way = 0; way < PEER_WAYS; way++) {
        if (set[way].handle == handle && set[way].rank == rank)
            return set[way].world_rank;
    }
    for (int way = PEER_WAYS - 1; way > 0; way--)
        set[way] = set[way - 1];
    set[0] =
        (struct peer_translation){handle, rank, translate(scope, handle, rank)};
    return set[0].world_rank;
}

void peer_forget_all(void)
{
    __atomic_fetch_add(&peer_generation, 1, __ATOMIC_RELAXED);
}
