#include "pmpi/sync.h"

#include "pmpi/abi.h"
#include "pmpi/peer.h"
#include "pmpi/traffic.h"

struct sync_site sync_sites[CALL_NO_ROW + 1][1 << SYNC_SITE_BITS];

/* Returns NULL if there is no room. */
static struct jm_segment_sync *find_totals(unsigned call, unsigned size,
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

/* A site's record is made at its second call, as many sites have only one. */
static void cache_site(struct sync_site *site)
{
    if (!rank_segment->header.marks_phases) {
        if (site->phase_row == JM_SEGMENT_NO_PHASE || !automatic_needs_no_lock()
            || rank_segment->phases[site->phase_row].count < 2)
            return;
        site->record_index =
            call_find_record(call_self.row, site->phase_row, site->call);
        if (site->record_index == JM_SEGMENT_NO_RECORD)
            return;
        site->phase = &rank_segment->phases[site->phase_row];
        site->record = &rank_segment->records[site->record_index];
    }
    *sync_site_slot(site->caller, site->bytes) = *site;
}

void sync_record(struct jm_counter_record *record, unsigned call,
                 uint64_t bytes, word comm, uint64_t ticks, word caller)
{
    struct sync_site site = {.caller = caller, .bytes = bytes, .call = call};
    bool on_world = peer_is_in_world(comm);
    int world_size = rank_segment->header.world_size;
    int comm_size = world_size;

    call_add(record, &record->bytes, bytes);
    if (!on_world)
        abi.mpi.comm_size(comm, &comm_size);
    site.totals = find_totals(call, traffic_size_class(bytes), comm_size);
    if (site.totals)
        sync_add_to_totals(site.totals, ticks);
    if (comm_size == world_size)
        site.phase_row = automatic_end_phase(
            caller, (uint64_t)-call_self.thread->entry_ticks);
    if (on_world && site.totals)
        cache_site(&site);
}
