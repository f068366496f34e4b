/* Counts and times MPI calls: the wrappers' hot path. A wrapper does
 *
 *     record = call_enter(call, CALL_FRAME); NULL: just pass the call on
 *     call_start(peer);                    or, if call_skips_poll(), nothing
 *     result = ...the real call...
 *     call_stop(record);                     or call_stop_poll()
 *     return call_leave(result);
 */
#ifndef PMPI_CALL_H
#define PMPI_CALL_H

#include <stdatomic.h>

#include "pmpi/abi.h"
#include "pmpi/chain.h"
#include "pmpi/rank.h"

#define CALL_NO_ROW JM_SEGMENT_THREADS_MAX

/* Where the stack was when the function at hand was called, and from where. */
#define CALL_FRAME ((word)__builtin_dwarf_cfa())
#define CALL_RETURN ((word)__builtin_return_address(0))
/* The place in the program, be it in C or in Fortran. */
#define CALL_CALLER                                                            \
    (call_self.fortran_caller ? call_self.fortran_caller : CALL_RETURN)

/* In place of a frame. */
#define CALL_NOT_ATTACHED 0
#define CALL_OUTSIDE 1

struct call_description {
    char name[36];  /* a pointer would cost every process a relocation */
    uint32_t flags; /* enum jm_segment_call_flag */
};

struct call_thread {
    word fortran_caller;                /* 0 outside a Fortran binding */
    struct jm_segment_thread *shown;    /* never NULL */
    struct jm_segment_traffic *traffic; /* NULL without a row */
    unsigned row; /* in the segment's threads, or CALL_NO_ROW */
    uint32_t random;
    uint32_t last_ending_record; /* see sync_start_ending() */
    uint16_t last_records[JM_SEGMENT_CALLS_MAX];
};

INTERNAL PER_THREAD struct call_thread call_self;

/* Starts recording, after rank_join(). A call's number is its place in
 * `calls`.
 */
void call_enable(const struct call_description *calls, unsigned count);

/* Whether a call is to be recorded: calls are, and this one is not made by MPI
 * or a tool inside another. Gives the thread its row.
 */
__attribute__((cold)) bool call_is_outermost(word frame);

/* Finds or adds a record. Returns JM_SEGMENT_NO_RECORD if there is no room. */
unsigned call_find_record(unsigned row, uint32_t phase, unsigned call);

/* Counts a call whose record is not the one that it had last. */
struct jm_counter_record *call_count_elsewhere(unsigned call);

/* Adds the poll's time, scaled up for those that were skipped before it. */
void call_stop_poll(struct jm_counter_record *record);

HOT bool call_is_current(const struct jm_counter_record *record)
{
    return record->phase
           == __atomic_load_n(&rank_segment->header.phase, __ATOMIC_RELAXED);
}

/* Counts the call, or returns NULL if it is not to be recorded. */
HOT struct jm_counter_record *call_enter(unsigned call, word frame)
{
    struct jm_counter_record *record;
    unsigned index;

    if (UNLIKELY(call_self.shown->frame != CALL_OUTSIDE)
        && !call_is_outermost(frame))
        return NULL;
    call_self.shown->frame = frame;
    index = call_self.last_records[call];
    record = &rank_segment->records[index];
    if (UNLIKELY(!call_is_current(record)))
        return call_count_elsewhere(call);
    call_self.shown->record = index;
    record->count++;
    return record;
}

/* What follows, up to call_stop_plain(), is for the plain case (see plain.h).
 * That does as little as it can between the two readings of the clock: work
 * before the first or after the second is mostly hidden by them.
 */

/* In one store: each costs a cycle, however well the rest is hidden. */
HOT void call_show(struct jm_segment_thread *shown, uint32_t record,
                   int32_t peer)
{
    uint64_t both = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
                        ? record | (uint64_t)peer << 32
                        : (uint32_t)peer | (uint64_t)record << 32;

    __builtin_memcpy((char *)shown + offsetof(struct jm_segment_thread, record),
                     &both, sizeof(both));
}

/* The record that the call had last, if that still holds and the call is not
 * inside another. Else NULL. `shown` is call_self.shown, which a wrapper keeps
 * over the call.
 */
HOT struct jm_counter_record *
call_last_record(const struct jm_segment_thread *shown, unsigned index)
{
    struct jm_counter_record *record;

    if (UNLIKELY(shown->frame != CALL_OUTSIDE))
        return NULL;
    record = &rank_segment->records[index];
    __asm__(""
            : "+r"(record)); /* or its address is worked out for each field */
    if (UNLIKELY(!call_is_current(record)))
        return NULL;
    if (!record)
        __builtin_unreachable();
    return record;
}

/* Does call_enter() and call_skips_poll() if both are plain sailing. Else does
 * nothing and returns false.
 */
HOT bool call_enter_untimed(struct jm_segment_thread *shown, unsigned call,
                            int peer, word frame)
{
    unsigned index = call_self.last_records[call];
    struct jm_counter_record *record = call_last_record(shown, index);

    if (!record || UNLIKELY(record->count + 1 >= record->next_timed_count))
        return false;
    record->count++;
    shown->frame = frame;
    call_show(shown, index, peer);
    return true;
}

HOT int call_leave_untimed(struct jm_segment_thread *shown, int result)
{
    shown->frame = CALL_OUTSIDE;
    return result;
}

/* Does call_enter() and call_start(), given the thread's own record. */
HOT void call_start_in(struct jm_segment_thread *shown,
                       struct jm_counter_record *record, unsigned index,
                       int peer, word frame)
{
    record->count++;
    shown->frame = frame;
    call_show(shown, index, peer);
    __atomic_store_n(&shown->entry_ticks, jm_segment_cycles(),
                     __ATOMIC_RELEASE);
}

/* The same with the record that the call had last, if that still holds. Else
 * does nothing and returns NULL.
 */
HOT struct jm_counter_record *call_start_plain(struct jm_segment_thread *shown,
                                               unsigned call, int peer,
                                               word frame)
{
    unsigned index = call_self.last_records[call];
    struct jm_counter_record *record = call_last_record(shown, index);

    if (record)
        call_start_in(shown, record, index, peer, frame);
    return record;
}

/* Its time goes into the record after this, so that the collector cannot count
 * that twice.
 */
HOT void call_show_exit(struct jm_segment_thread *shown, uint64_t now)
{
    shown->entry_ticks = -(int64_t)now;
    atomic_thread_fence(memory_order_release);
}

/* Does call_stop() and call_leave(). A move to another CPU takes far longer
 * than counters that the kernel trusts can differ, so the time is not negative.
 */
HOT uint64_t call_stop_plain(struct jm_segment_thread *shown,
                             struct jm_counter_record *record, uint64_t now)
{
    uint64_t ticks = now - (uint64_t)shown->entry_ticks;

    shown->frame = CALL_OUTSIDE;
    call_show_exit(shown, now);
    record->ticks += ticks;
    return ticks;
}

HOT int call_leave(int result)
{
    call_self.shown->frame = CALL_OUTSIDE;
    return result;
}

/* Whether this poll goes untimed. */
HOT bool call_skips_poll(const struct jm_counter_record *record, int peer)
{
    call_self.shown->peer = peer;
    return !UNLIKELY(__atomic_load_n(&record->count, __ATOMIC_RELAXED)
                     >= record->next_timed_count);
}

HOT void call_start(int peer)
{
    struct jm_segment_thread *shown = call_self.shown;

    shown->peer = peer;
    __atomic_store_n(&shown->entry_ticks, rank_ticks(), __ATOMIC_RELEASE);
}

/* Adds to a field of the record. */
HOT void call_add(const struct jm_counter_record *record, uint64_t *field,
                  uint64_t amount)
{
    if (UNLIKELY(record->shared))
        __atomic_fetch_add(field, amount, __ATOMIC_RELEASE);
    else
        __atomic_store_n(field, *field + amount, __ATOMIC_RELEASE);
}

/* Returns the ticks that the call took. */
HOT uint64_t call_stop(struct jm_counter_record *record)
{
    struct jm_segment_thread *shown = call_self.shown;
    uint64_t now = rank_ticks();
    uint64_t ticks = rank_ticks_between((uint64_t)shown->entry_ticks, now);

    call_show_exit(shown, now);
    call_add(record, &record->ticks, ticks);
    return ticks;
}

#endif
