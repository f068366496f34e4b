/* What a synchronising collective adds to a plain call: the figures from which
 * waiting is estimated, and the end of an automatic phase.
 */
#ifndef PMPI_SYNC_H
#define PMPI_SYNC_H

#include "pmpi/automatic.h"
#include "pmpi/call.h"

#define SYNC_HABIT_BITS 6

/* Where a thread's collective on the world was counted, for the next one from
 * the same place and of the same size. A thread without a row has none.
 */
struct sync_habit {
    _Alignas(64) word caller;
    uint64_t bytes;
    uint32_t call;
    struct jm_segment_sync *kind;

    /* The automatic phase that it ends, and the call's record in that. In a
     * program that marks its phases, `phase` is NULL.
     */
    struct jm_segment_phase *phase;
    struct jm_counter_record *record;
    uint32_t phase_row;
    uint32_t record_index;
};

INTERNAL struct sync_habit sync_habits[CALL_NO_ROW + 1][1 << SYNC_HABIT_BITS];

/* For a call that has just succeeded under a known ABI, and took `ticks`. */
void sync_record(struct jm_counter_record *record, unsigned call,
                 uint64_t bytes, word comm, uint64_t ticks, word caller);

HOT struct sync_habit *sync_habit_slot(word caller, uint64_t bytes)
{
    return &sync_habits[call_self.row]
                       [hash_bits(caller + bytes, SYNC_HABIT_BITS)];
}

/* Returns NULL if there is none. */
HOT const struct sync_habit *sync_find_habit(unsigned call, uint64_t bytes,
                                             word caller)
{
    const struct sync_habit *habit = sync_habit_slot(caller, bytes);

    __asm__("" : "+r"(habit)); /* or its address is worked out for each field */
    if (UNLIKELY(habit->caller != caller) || UNLIKELY(habit->bytes != bytes)
        || UNLIKELY(habit->call != call))
        return NULL;
    if (!habit)
        __builtin_unreachable();
    return habit;
}

HOT void sync_add_to_kind(struct jm_segment_sync *kind, uint64_t ticks)
{
    kind->count++;
    kind->ticks += ticks;
    if (UNLIKELY(ticks < kind->least_ticks))
        __atomic_store_n(&kind->least_ticks, ticks, __ATOMIC_RELAXED);
}

/* The plain case of a call that succeeded, after call_stop_plain(). */
HOT void sync_follow_habit(const struct sync_habit *habit,
                           struct jm_counter_record *record, uint64_t ticks)
{
    record->bytes += habit->bytes;
    sync_add_to_kind(habit->kind, ticks);
}

/* As call_start_plain(), for a call that ends its habit's automatic phase. */
HOT bool sync_start_ending(struct jm_segment_thread *shown,
                           const struct sync_habit *habit, word frame)
{
    if (UNLIKELY(shown->frame != CALL_OUTSIDE) || !automatic_is_plain())
        return false;
    if (shown->record != call_self.last_ending_record)
        automatic_due_ticks = 0; /* there were other calls */
    call_self.last_ending_record = habit->record_index;
    call_start_in(shown, habit->record, habit->record_index, JM_NONE, frame);
    return true;
}

HOT int sync_stop_ending(struct jm_segment_thread *shown,
                         const struct sync_habit *habit, int result)
{
    uint64_t now = jm_segment_cycles();
    uint64_t ticks = call_stop_plain(shown, habit->record, now);

    if (UNLIKELY(result != 0))
        return result;
    sync_follow_habit(habit, habit->record, ticks);
    automatic_count_visit(habit->phase, habit->phase_row, now);
    if (now >= automatic_due_ticks)
        automatic_follow_visit();
    return 0;
}

#endif
