#include "pmpi/fast_path.h"

#include <string.h>

#include "pmpi/abi.h"
#include "pmpi/rank.h"

word fast_path_world = FAST_PATH_NO_WORLD;
word fast_path_recent_comm = FAST_PATH_NO_WORLD;
int fast_path_own_rank;
word fast_path_duplicates[1 << FAST_PATH_DUPLICATE_BITS];

void fast_path_enable(void)
{
    fast_path_own_rank = rank_segment->header.rank;
    if (abi.known && rank_counts_cycles)
        fast_path_world = abi.is.comm_world;
}

/* A later session may hand out the same handles. */
void fast_path_disable(void)
{
    fast_path_world = FAST_PATH_NO_WORLD;
    fast_path_recent_comm = FAST_PATH_NO_WORLD;
    memset(fast_path_duplicates, 0, sizeof(fast_path_duplicates));
}

void fast_path_add_duplicate(word comm, word duplicate_address)
{
    word duplicate = abi_handle_at(duplicate_address, 0);

    if (fast_path_covers(abi_handle(comm)))
        __atomic_store_n(fast_path_duplicate_slot(duplicate), ~duplicate,
                         __ATOMIC_RELAXED);
}

void fast_path_forget_duplicate(word comm_address)
{
    word comm;

    if (!abi.known || !comm_address)
        return;
    comm = abi_handle_at(comm_address, 0);
    if (fast_path_covers(comm)) {
        __atomic_store_n(fast_path_duplicate_slot(comm), 0, __ATOMIC_RELAXED);
        __atomic_store_n(&fast_path_recent_comm, fast_path_world,
                         __ATOMIC_RELAXED);
    }
}
