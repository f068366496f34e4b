/* Counts and times MPI calls: the wrappers' hot path. A wrapper does
 *
 *     cell = call_enter(call, CALL_FRAME); NULL: just pass the call on
 *     call_start(peer);                    or, if call_skips_poll(), nothing
 *     result = ...the real call...
 *     call_stop(cell);                     or call_stop_poll()
 *     return call_leave(result);
 */
#ifndef PMPI_CALL_H
#define PMPI_CALL_H

#include <stdatomic.h>

#include "pmpi/abi.h"
#include "pmpi/chain.h"
#include "pmpi/rank.h"

#define CALL_NO_ROW JM_PAGE_THREADS_MAX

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
    uint32_t flags; /* enum jm_page_call_flag */
};

struct call_thread {
    word fortran_caller;             /* 0 outside a Fortran binding */
    struct jm_page_thread *shown;    /* never NULL */
    struct jm_page_traffic *traffic; /* NULL without a row */
    unsigned row;                    /* in the page's threads, or CALL_NO_ROW */
    uint32_t random;
    uint32_t last_ending_cell; /* see sync_start_ending() */
    uint16_t last_cells[JM_PAGE_CALLS_MAX];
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

/* Finds or adds a cell. Returns JM_PAGE_NO_CELL if there is no room. */
unsigned call_find_cell(unsigned row, uint32_t phase, unsigned call);

/* Counts a call whose cell is not the one that it had last. */
struct jm_page_cell *call_count_elsewhere(unsigned call);

/* Adds the poll's time, scaled up for those that were skipped before it. */
void call_stop_poll(struct jm_page_cell *cell);

HOT bool call_is_current(const struct jm_page_cell *cell)
{
    return cell->phase
           == __atomic_load_n(&rank_page->header.phase, __ATOMIC_RELAXED);
}

/* Counts the call, or returns NULL if it is not to be recorded. */
HOT struct jm_page_cell *call_enter(unsigned call, word frame)
{
    struct jm_page_cell *cell;
    unsigned index;

    if (UNLIKELY(call_self.shown->frame != CALL_OUTSIDE)
        && !call_is_outermost(frame))
        return NULL;
    call_self.shown->frame = frame;
    index = call_self.last_cells[call];
    cell = &rank_page->cells[index];
    if (UNLIKELY(!call_is_current(cell)))
        return call_count_elsewhere(call);
    call_self.shown->cell = index;
    cell->count++;
    return cell;
}

/* What follows, up to call_stop_plain(), is for the plain case (see plain.h).
 * That does as little as it can between the two readings of the clock: work
 * before the first or after the second is mostly hidden by them.
 */

/* In one store: each costs a cycle, however well the rest is hidden. */
HOT void call_show(struct jm_page_thread *shown, uint32_t cell, int32_t peer)
{
    uint64_t both = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
                        ? cell | (uint64_t)peer << 32
                        : (uint32_t)peer | (uint64_t)cell << 32;

    __builtin_memcpy((char *)shown + offsetof(struct jm_page_thread, cell),
                     &both, sizeof(both));
}

/* The cell that the call had last, if that still holds and the call is not
 * inside another. Else NULL. `shown` is call_self.shown, which a wrapper keeps
 * over the call.
 */
HOT struct jm_page_cell *call_last_cell(const struct jm_page_thread *shown,
                                        unsigned index)
{
    struct jm_page_cell *cell;

    if (UNLIKELY(shown->frame != CALL_OUTSIDE))
        return NULL;
    cell = &rank_page->cells[index];
    __asm__("" : "+r"(cell)); /* or its address is worked out for each field */
    if (UNLIKELY(!call_is_current(cell)))
        return NULL;
    if (!cell)
        __builtin_unreachable();
    return cell;
}

/* Does call_enter() and call_skips_poll() if both are plain sailing. Else does
 * nothing and returns false.
 */
HOT bool call_enter_untimed(struct jm_page_thread *shown, unsigned call,
                            int peer, word frame)
{
    unsigned index = call_self.last_cells[call];
    struct jm_page_cell *cell = call_last_cell(shown, index);

    if (!cell || UNLIKELY(cell->count + 1 >= cell->next_timed_count))
        return false;
    cell->count++;
    shown->frame = frame;
    call_show(shown, index, peer);
    return true;
}

HOT int call_leave_untimed(struct jm_page_thread *shown, int result)
{
    shown->frame = CALL_OUTSIDE;
    return result;
}

/* Does call_enter() and call_start(), given the thread's own cell. */
HOT void call_start_in(struct jm_page_thread *shown, struct jm_page_cell *cell,
                       unsigned index, int peer, word frame)
{
    cell->count++;
    shown->frame = frame;
    call_show(shown, index, peer);
    __atomic_store_n(&shown->entry_ticks, jm_page_cycles(), __ATOMIC_RELEASE);
}

/* The same with the cell that the call had last, if that still holds. Else does
 * nothing and returns NULL.
 */
HOT struct jm_page_cell *call_start_plain(struct jm_page_thread *shown,
                                          unsigned call, int peer, word frame)
{
    unsigned index = call_self.last_cells[call];
    struct jm_page_cell *cell = call_last_cell(shown, index);

    if (cell)
        call_start_in(shown, cell, index, peer, frame);
    return cell;
}

/* Its time goes into the cell after this, so that the collector cannot count
 * that twice.
 */
HOT void call_show_exit(struct jm_page_thread *shown, uint64_t now)
{
    shown->entry_ticks = -(int64_t)now;
    atomic_thread_fence(memory_order_release);
}

/* Does call_stop() and call_leave(). A move to another CPU takes far longer
 * than counters that the kernel trusts can differ, so the time is not negative.
 */
HOT uint64_t call_stop_plain(struct jm_page_thread *shown,
                             struct jm_page_cell *cell, uint64_t now)
{
    uint64_t ticks = now - (uint64_t)shown->entry_ticks;

    shown->frame = CALL_OUTSIDE;
    call_show_exit(shown, now);
    cell->ticks += ticks;
    return ticks;
}

HOT int call_leave(int result)
{
    call_self.shown->frame = CALL_OUTSIDE;
    return result;
}

/* Whether this poll goes untimed. */
HOT bool call_skips_poll(const struct jm_page_cell *cell, int peer)
{
    call_self.shown->peer = peer;
    return !UNLIKELY(__atomic_load_n(&cell->count, __ATOMIC_RELAXED)
                     >= cell->next_timed_count);
}

HOT void call_start(int peer)
{
    struct jm_page_thread *shown = call_self.shown;

    shown->peer = peer;
    __atomic_store_n(&shown->entry_ticks, rank_ticks(), __ATOMIC_RELEASE);
}

/* Adds to a field of the cell. */
HOT void call_add(const struct jm_page_cell *cell, uint64_t *field,
                  uint64_t amount)
{
    if (UNLIKELY(cell->shared))
        __atomic_fetch_add(field, amount, __ATOMIC_RELEASE);
    else
        __atomic_store_n(field, *field + amount, __ATOMIC_RELEASE);
}

/* Returns the ticks that the call took. */
HOT uint64_t call_stop(struct jm_page_cell *cell)
{
    struct jm_page_thread *shown = call_self.shown;
    uint64_t now = rank_ticks();
    uint64_t ticks = rank_ticks_between((uint64_t)shown->entry_ticks, now);

    call_show_exit(shown, now);
    call_add(cell, &cell->ticks, ticks);
    return ticks;
}

#endif
