/* Counts and times MPI calls. A wrapper's slow path does
 *
 *     record = call_enter(call, CALL_FRAME);  NULL: just pass the call on
 *     call_start(peer);                       or, if call_skips_poll(), nothing
 *     result = ...the real call...
 *     call_stop(record);                      or call_stop_poll()
 *     return call_leave(result);
 *
 * MPI calls its own functions, and so do other tools, but only a thread's
 * outermost call counts. So the thread notes the stack frame of the call under
 * way, and CALL_OUTSIDE between calls.
 */
#ifndef PMPI_CALL_H
#define PMPI_CALL_H

#include <stdatomic.h>

#include "pmpi/abi.h"
#include "pmpi/call_site.h"
#include "pmpi/chain.h"
#include "pmpi/rank.h"

#define CALL_NO_ROW JM_SEGMENT_THREADS_MAX

/* Where the stack was when the function at hand was called, and from where. */
#define CALL_FRAME ((word)__builtin_dwarf_cfa())
#define CALL_RETURN ((word)__builtin_return_address(0))
/* The call site in the program, be it in C or in Fortran. */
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
    struct jm_segment_thread *thread;   /* never NULL */
    struct jm_segment_traffic *traffic; /* NULL without a row */
    unsigned row; /* in the segment's threads, or CALL_NO_ROW */
    uint32_t random;
    uint32_t last_boundary_record; /* see sync_start_at_boundary() */
    uint16_t last_records[JM_SEGMENT_CALLS_MAX];
};

INTERNAL PER_THREAD struct call_thread call_self;

/* Starts recording, after attach(). A call's number is its index in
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
struct jm_counter_record *call_count_slow(unsigned call);

/* Adds the poll's time, scaled up for those that were skipped before it, and
 * returns that.
 */
uint64_t call_stop_poll(struct jm_counter_record *record);

ALWAYS_INLINE bool call_is_current(const struct jm_counter_record *record)
{
    return record->phase
           == __atomic_load_n(&rank_segment->header.phase, __ATOMIC_RELAXED);
}

/* Counts the call, or returns NULL if it is not to be recorded. */
ALWAYS_INLINE struct jm_counter_record *call_enter(unsigned call, word frame)
{
    struct jm_counter_record *record;
    unsigned index;

    if (UNLIKELY(call_self.thread->frame != CALL_OUTSIDE)
        && !call_is_outermost(frame))
        return NULL;
    call_self.thread->frame = frame;
    index = call_self.last_records[call];
    record = &rank_segment->records[index];
    if (UNLIKELY(!call_is_current(record)))
        return call_count_slow(call);
    call_self.thread->record = index;
    record->count++;
    return record;
}

/* What follows, up to call_stop_fast(), is for the fast paths. They do as
 * little as they can between the two readings of the clock. The processor
 * overlaps most work before the first and after the second with the readings.
 * `thread` is call_self.thread, which the wrapper keeps in a register.
 */

/* Tells the collector which call the thread is in. Both fields are written in
 * one store, because each store costs a cycle.
 */
ALWAYS_INLINE void call_publish(struct jm_segment_thread *thread,
                                uint32_t record, int32_t peer)
{
    uint64_t both = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
                        ? record | (uint64_t)peer << 32
                        : (uint32_t)peer | (uint64_t)record << 32;

    __builtin_memcpy((char *)thread
                         + offsetof(struct jm_segment_thread, record),
                     &both, sizeof(both));
}

/* Returns the record that the call used last, if that is of the current phase
 * and the call is not inside another. Else returns NULL.
 */
ALWAYS_INLINE struct jm_counter_record *
call_last_record(const struct jm_segment_thread *thread, unsigned index)
{
    struct jm_counter_record *record;

    if (UNLIKELY(thread->frame != CALL_OUTSIDE))
        return NULL;
    record = &rank_segment->records[index];
    COMPUTE_HERE(record);
    if (UNLIKELY(!call_is_current(record)))
        return NULL;
    if (!record)
        __builtin_unreachable();
    return record;
}

/* Does call_enter(), given the thread's own record and its index. */
ALWAYS_INLINE void call_enter_in(struct jm_segment_thread *thread,
                                 struct jm_counter_record *record,
                                 unsigned index, int peer, word frame)
{
    record->count++;
    thread->frame = frame;
    call_publish(thread, index, peer);
}

/* Does call_enter() for a poll that goes untimed and can use its last record.
 * Else it does nothing and returns false.
 */
ALWAYS_INLINE bool call_enter_untimed(struct jm_segment_thread *thread,
                                      unsigned call, int peer, word frame)
{
    unsigned index = call_self.last_records[call];
    struct jm_counter_record *record = call_last_record(thread, index);

    if (!record || UNLIKELY(record->count + 1 >= record->next_timed_count))
        return false;
    call_enter_in(thread, record, index, peer, frame);
    return true;
}

ALWAYS_INLINE int call_leave_fast(struct jm_segment_thread *thread, int result)
{
    thread->frame = CALL_OUTSIDE;
    return result;
}

/* Does call_enter() and call_start(), given the thread's own record. */
ALWAYS_INLINE void call_start_in(struct jm_segment_thread *thread,
                                 struct jm_counter_record *record,
                                 unsigned index, int peer, word frame)
{
    call_enter_in(thread, record, index, peer, frame);
    __atomic_store_n(&thread->entry_ticks, jm_segment_cycles(),
                     __ATOMIC_RELEASE);
}

/* The same with the record that the call had last, if that still holds. Else
 * does nothing and returns NULL.
 */
ALWAYS_INLINE struct jm_counter_record *
call_start_fast(struct jm_segment_thread *thread, unsigned call, int peer,
                word frame)
{
    unsigned index = call_self.last_records[call];
    struct jm_counter_record *record = call_last_record(thread, index);

    if (record)
        call_start_in(thread, record, index, peer, frame);
    return record;
}

/* The collector adds the time of a call under way to its record. So the call
 * must be marked as ended before its time is added, or that could count twice.
 */
ALWAYS_INLINE void call_publish_exit(struct jm_segment_thread *thread,
                                     uint64_t now)
{
    thread->entry_ticks = -(int64_t)now;
    atomic_thread_fence(memory_order_release);
}

/* Does call_stop() and call_leave(). A move to another CPU takes far longer
 * than counters that the kernel trusts can differ, so the time is not negative.
 */
ALWAYS_INLINE uint64_t call_stop_fast(struct jm_segment_thread *thread,
                                      struct jm_counter_record *record,
                                      uint64_t now)
{
    uint64_t ticks = now - (uint64_t)thread->entry_ticks;

    thread->frame = CALL_OUTSIDE;
    call_publish_exit(thread, now);
    record->ticks += ticks;
    if (UNLIKELY(ticks > call_site_slow_ticks))
        call_site_add(record->call, CALL_CALLER, ticks);
    return ticks;
}

ALWAYS_INLINE int call_leave(int result)
{
    return call_leave_fast(call_self.thread, result);
}

/* Whether this poll goes untimed. */
ALWAYS_INLINE bool call_skips_poll(const struct jm_counter_record *record,
                                   int peer)
{
    call_self.thread->peer = peer;
    return !UNLIKELY(__atomic_load_n(&record->count, __ATOMIC_RELAXED)
                     >= record->next_timed_count);
}

ALWAYS_INLINE void call_start(int peer)
{
    struct jm_segment_thread *thread = call_self.thread;

    thread->peer = peer;
    __atomic_store_n(&thread->entry_ticks, rank_ticks(), __ATOMIC_RELEASE);
}

/* Adds to a field of the record. */
ALWAYS_INLINE void call_add(const struct jm_counter_record *record,
                            uint64_t *field, uint64_t amount)
{
    if (UNLIKELY(record->shared))
        __atomic_fetch_add(field, amount, __ATOMIC_RELEASE);
    else
        __atomic_store_n(field, *field + amount, __ATOMIC_RELEASE);
}

/* Returns the ticks that the call took. */
ALWAYS_INLINE uint64_t call_stop(struct jm_counter_record *record)
{
    struct jm_segment_thread *thread = call_self.thread;
    uint64_t now = rank_ticks();
    uint64_t ticks = rank_ticks_between((uint64_t)thread->entry_ticks, now);

    call_publish_exit(thread, now);
    call_add(record, &record->ticks, ticks);
    return ticks;
}

#endif
