/* What a synchronising collective adds to an ordinary call: the figures from
 * which waiting is estimated, and the end of an automatic phase.
 */
#ifndef PMPI_SYNC_H
#define PMPI_SYNC_H

#include "pmpi/automatic.h"
#include "pmpi/call.h"

#define SYNC_SITE_BITS 6

/* An entry of a thread's call-site cache. It remembers in which rows a
 * collective on the world was counted, so that the next call from the same site
 * and of the same size finds them at once. A thread without a row caches none.
 */
struct sync_site {
    _Alignas(64) word caller;
    uint64_t bytes;
    uint32_t call;
    struct jm_segment_sync *totals;

    /* The automatic phase that it ends, and the call's record in that. In a
     * program that marks its phases, `phase` is NULL.
     */
    struct jm_segment_phase *phase;
    struct jm_counter_record *record;
    uint32_t phase_row;
    uint32_t record_index;
};

INTERNAL struct sync_site sync_sites[CALL_NO_ROW + 1][1 << SYNC_SITE_BITS];

/* For a call that has just succeeded under a known ABI, and took `ticks`. */
void sync_record(struct jm_counter_record *record, unsigned call,
                 uint64_t bytes, word comm, uint64_t ticks, word caller);

ALWAYS_INLINE struct sync_site *sync_site_slot(word caller, uint64_t bytes)
{
    return &sync_sites[call_self.row]
                      [hash_bits(caller + bytes, SYNC_SITE_BITS)];
}

/* Returns NULL if there is none. */
ALWAYS_INLINE const struct sync_site *
sync_find_site(unsigned call, uint64_t bytes, word caller)
{
    const struct sync_site *site = sync_site_slot(caller, bytes);

    COMPUTE_HERE(site);
    if (UNLIKELY(site->caller != caller) || UNLIKELY(site->bytes != bytes)
        || UNLIKELY(site->call != call))
        return NULL;
    if (!site)
        __builtin_unreachable();
    return site;
}

ALWAYS_INLINE void sync_add_to_totals(struct jm_segment_sync *totals,
                                      uint64_t ticks)
{
    totals->count++;
    totals->ticks += ticks;
    if (UNLIKELY(ticks < totals->least_ticks))
        __atomic_store_n(&totals->least_ticks, ticks, __ATOMIC_RELAXED);
}

/* The fast path of a call that succeeded, after call_stop_fast(). */
ALWAYS_INLINE void sync_count_at_site(const struct sync_site *site,
                                      struct jm_counter_record *record,
                                      uint64_t ticks)
{
    record->bytes += site->bytes;
    sync_add_to_totals(site->totals, ticks);
}

/* As call_start_fast(), for a call that will end its site's automatic phase.
 * The call is counted straight in that phase's record. If the thread's last
 * call was also such a boundary, no other calls are waiting to be copied.
 */
ALWAYS_INLINE bool sync_start_at_boundary(struct jm_segment_thread *thread,
                                          const struct sync_site *site,
                                          word frame)
{
    if (UNLIKELY(thread->frame != CALL_OUTSIDE) || !automatic_needs_no_lock())
        return false;
    if (thread->record != call_self.last_boundary_record)
        automatic_due_ticks = 0; /* there were other calls */
    call_self.last_boundary_record = site->record_index;
    call_start_in(thread, site->record, site->record_index, JM_NONE, frame);
    return true;
}

ALWAYS_INLINE int sync_stop_at_boundary(struct jm_segment_thread *thread,
                                        const struct sync_site *site,
                                        int result)
{
    uint64_t now = jm_segment_cycles();
    uint64_t ticks = call_stop_fast(thread, site->record, now);

    if (UNLIKELY(result != 0))
        return result;
    sync_count_at_site(site, site->record, ticks);
    automatic_count_visit(site->phase, site->phase_row, now);
    if (now >= automatic_due_ticks)
        automatic_follow_visit();
    return 0;
}

#endif
