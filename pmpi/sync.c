#include "pmpi/sync.h"

#include "pmpi/abi.h"
#include "pmpi/peer.h"
#include "pmpi/traffic.h"

struct sync_habit sync_habits[CALL_NO_ROW + 1][1 << SYNC_HABIT_BITS];

/* Returns NULL if there is no room. */
static struct jm_page_sync *find_kind(unsigned call, unsigned size,
                                      int comm_size)
{
    unsigned slot = (call + size + (unsigned)comm_size) % JM_PAGE_SYNCS_MAX;

    for (unsigned i = 0; call_self.traffic && i < JM_PAGE_SYNCS_MAX; i++) {
        struct jm_page_sync *row =
            &call_self.traffic->syncs[(slot + i) % JM_PAGE_SYNCS_MAX];

        if (row->count == 0)
            *row = (struct jm_page_sync){.call = (uint16_t)call,
                                         .size = (uint16_t)size,
                                         .comm_size = comm_size,
                                         .least_ticks = UINT64_MAX};
        if (row->call == call && row->size == size
            && row->comm_size == comm_size)
            return row;
    }
    rank_set_flag(JM_RANK_TABLE_FULL);
    return NULL;
}

/* The cell is made at the second call of a place, as many never see one. */
static void form_habit(struct sync_habit *habit)
{
    if (!rank_page->header.marks_phases) {
        if (habit->phase_row == JM_PAGE_NO_PHASE || !automatic_is_plain()
            || rank_page->phases[habit->phase_row].count < 2)
            return;
        habit->cell_index =
            call_find_cell(call_self.row, habit->phase_row, habit->call);
        if (habit->cell_index == JM_PAGE_NO_CELL)
            return;
        habit->phase = &rank_page->phases[habit->phase_row];
        habit->cell = &rank_page->cells[habit->cell_index];
    }
    *sync_habit_slot(habit->caller, habit->bytes) = *habit;
}

void sync_record(struct jm_page_cell *cell, unsigned call, uint64_t bytes,
                 word comm, uint64_t ticks, word caller)
{
    struct sync_habit habit = {.caller = caller, .bytes = bytes, .call = call};
    bool on_world = peer_is_in_world(comm);
    int world_size = rank_page->header.world_size;
    int comm_size = world_size;

    call_add(cell, &cell->bytes, bytes);
    if (!on_world)
        abi.mpi.comm_size(comm, &comm_size);
    habit.kind = find_kind(call, traffic_size_class(bytes), comm_size);
    if (habit.kind)
        sync_add_to_kind(habit.kind, ticks);
    if (comm_size == world_size)
        habit.phase_row = automatic_end_phase(
            caller, (uint64_t)-call_self.shown->entry_ticks);
    if (on_world && habit.kind)
        form_habit(&habit);
}
