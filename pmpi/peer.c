#include "pmpi/peer.h"

#include "pmpi/call.h"

/* A thread's translations come in sets, so that two peers which collide do not
 * evict each other.
 */
#define SETS 32
#define WAYS 4

struct translation {
    word comm;
    int rank;
    int world_rank;
};

static struct cache {
    uint64_t generation;
    struct translation sets[SETS][WAYS];
} caches[JM_PAGE_THREADS_MAX];

static uint64_t generation;

static int translate_in_group(word group, int rank)
{
    int world_rank = JM_NONE;
    word world = 0;
    int size = 0;

    abi.mpi.group_size(group, &size);
    if (rank >= size || abi.mpi.comm_group(abi.is.comm_world, &world) != 0)
        return JM_NONE;
    abi.mpi.group_translate_ranks(group, 1, &rank, world, &world_rank);
    abi.mpi.group_free(&world);
    return world_rank < 0 ? JM_NONE : world_rank;
}

static int translate(word comm, int rank)
{
    word group = 0;
    int world_rank;
    int is_inter;

    if (abi.mpi.comm_test_inter(comm, &is_inter) != 0
        || (is_inter ? abi.mpi.comm_remote_group(comm, &group)
                     : abi.mpi.comm_group(comm, &group))
               != 0)
        return JM_NONE;
    world_rank = translate_in_group(group, rank);
    abi.mpi.group_free(&group);
    return world_rank;
}

int peer_look_up(word comm, int rank)
{
    uint64_t current = __atomic_load_n(&generation, __ATOMIC_RELAXED);
    uint64_t hash = (comm + (word)rank) * 0x9e3779b97f4a7c15U;
    struct translation *set;
    struct cache *cache;

    /* An error must come from the program's own call, not from our query. */
    if (!comm || comm == abi.is.comm_null || call_self.row == CALL_NO_ROW)
        return JM_NONE;
    cache = &caches[call_self.row];
    if (cache->generation != current)
        *cache = (struct cache){.generation = current};
    set = cache->sets[(hash >> 59) % SETS];
    for (int way = 0; way < WAYS; way++) {
        if (set[way].comm == comm && set[way].rank == rank)
            return set[way].world_rank;
    }
    for (int way = WAYS - 1; way > 0; way--)
        set[way] = set[way - 1];
    set[0] = (struct translation){comm, rank, translate(comm, rank)};
    return set[0].world_rank;
}

void peer_forget_all(void)
{
    __atomic_fetch_add(&generation, 1, __ATOMIC_RELAXED);
}
