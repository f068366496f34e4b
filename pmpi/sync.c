#include "pmpi/sync.h"

#include "pmpi/abi.h"
#include "pmpi/peer.h"
#include "pmpi/traffic.h"

struct sync_habit sync_habits[CALL_NO_ROW + 1][1 << SYNC_HABIT_BITS];

/* Returns NULL if there is no room. */
static struct jm_segment_sync *find_kind(unsigned call, unsigned size,
                                         int comm_size)
{
    unsigned slot = (call + size + (unsigned)comm_size) % JM_SEGMENT_SYNCS_MAX;

    for (unsigned i = 0; call_self.traffic && i < JM_SEGMENT_SYNCS_MAX; i++) {
        struct jm_segment_sync *row =
            &call_self.traffic->syncs[(slot + i) % JM_SEGMENT_SYNCS_MAX];

        if (row->count == 0)
            *row = (struct jm_segment_sync){.call = (uint16_t)call,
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

/* The record is made at the second call of a place, as many never see one. */
static void form_habit(struct sync_habit *habit)
{
    if (!rank_segment->header.marks_phases) {
        if (habit->phase_row == JM_SEGMENT_NO_PHASE || !automatic_is_plain()
            || rank_segment->phases[habit->phase_row].count < 2)
            return;
        habit->record_index =
            call_find_record(call_self.row, habit->phase_row, habit->call);
        if (habit->record_index == JM_SEGMENT_NO_RECORD)
            return;
        habit->phase = &rank_segment->phases[habit->phase_row];
        habit->record = &rank_segment->records[habit->record_index];
    }
    *sync_habit_slot(habit->caller, habit->bytes) = *habit;
}

void sync_record(struct jm_counter_record *record, unsigned call,
                 uint64_t bytes, word comm, uint64_t ticks, word caller)
{
    struct sync_habit habit = {.caller = caller, .bytes = bytes, .call = call};
    bool on_world = peer_is_in_world(comm);
    int world_size = rank_segment->header.world_size;
    int comm_size = world_size;

    call_add(record, &record->bytes, bytes);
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
