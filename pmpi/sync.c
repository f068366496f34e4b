#include "pmpi/sync.h"

#include "pmpi/abi.h"
#include "pmpi/automatic.h"
#include "pmpi/traffic.h"

static void add_to_kind(unsigned call, unsigned size, int comm_size,
                        uint64_t ticks)
{
    unsigned slot = (call + size + (unsigned)comm_size) % JM_PAGE_SYNCS_MAX;

    for (unsigned i = 0; call_self.traffic && i < JM_PAGE_SYNCS_MAX; i++) {
        struct jm_page_sync *row =
            &call_self.traffic->syncs[(slot + i) % JM_PAGE_SYNCS_MAX];

        if (row->count == 0)
            *row = (struct jm_page_sync){.call = (uint16_t)call,
                                         .size = (uint16_t)size,
                                         .comm_size = comm_size,
                                         .least_ticks = ticks};
        if (row->call != call || row->size != size
            || row->comm_size != comm_size)
            continue;
        row->count++;
        row->ticks += ticks;
        if (ticks < row->least_ticks)
            row->least_ticks = ticks;
        return;
    }
    rank_set_flag(JM_RANK_TABLE_FULL);
}

void sync_record(struct jm_page_cell *cell, unsigned call, uint64_t bytes,
                 word comm, uint64_t ticks, word caller)
{
    int world_size = rank_page->header.world_size;
    int comm_size = world_size;

    call_add(cell, &cell->bytes, bytes);
    if (abi_handle(comm) != abi.is.comm_world)
        abi.mpi.comm_size(comm, &comm_size);
    add_to_kind(call, traffic_size_class(bytes), comm_size, ticks);
    if (comm_size == world_size)
        automatic_end_phase(caller, call_self.shown->entry_ticks + ticks);
}
