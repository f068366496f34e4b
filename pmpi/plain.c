#include "pmpi/plain.h"

#include <string.h>

#include "pmpi/abi.h"
#include "pmpi/rank.h"

word plain_world = PLAIN_NO_WORLD;
word plain_recent = PLAIN_NO_WORLD;
int plain_own_rank;
word plain_copies[1 << PLAIN_COPY_BITS];

void plain_begin(void)
{
    plain_own_rank = rank_segment->header.rank;
    if (abi.known && rank_counts_cycles)
        plain_world = abi.is.comm_world;
}

/* A later session may hand out the same handles. */
void plain_end(void)
{
    plain_world = PLAIN_NO_WORLD;
    plain_recent = PLAIN_NO_WORLD;
    memset(plain_copies, 0, sizeof(plain_copies));
}

void plain_note_copy(word comm, word copy_address)
{
    word copy = abi_handle_at(copy_address, 0);

    if (plain_is_open_on(abi_handle(comm)))
        __atomic_store_n(plain_copy_slot(copy), ~copy, __ATOMIC_RELAXED);
}

void plain_forget_copy(word comm_address)
{
    word comm;

    if (!abi.known || !comm_address)
        return;
    comm = abi_handle_at(comm_address, 0);
    if (plain_is_open_on(comm)) {
        __atomic_store_n(plain_copy_slot(comm), 0, __ATOMIC_RELAXED);
        __atomic_store_n(&plain_recent, plain_world, __ATOMIC_RELAXED);
    }
}
