/* Counts and times MPI calls: the wrappers' hot path. A wrapper does
 *
 *     cell = call_enter(call);             NULL: just pass the call on
 *     call_start(peer);                    or, if call_skips_poll(), nothing
 *     ...the real call...
 *     call_stop(cell);                     or call_stop_poll()
 *     call_leave();
 */
#ifndef PMPI_CALL_H
#define PMPI_CALL_H

#include "pmpi/rank.h"

#define CALL_NO_ROW JM_PAGE_THREADS_MAX

struct call_description {
    const char *name;
    uint32_t flags; /* enum jm_page_call_flag */
};

struct call_thread {
    struct jm_page_thread *shown; /* NULL before its first recorded call */
    unsigned row;                 /* in the page's threads, or CALL_NO_ROW */
    uint32_t random;
    uint16_t last_cells[JM_PAGE_CALLS_MAX];
};

INTERNAL PER_THREAD struct call_thread call_self;

/* Starts recording, after rank_join(). A call's number is its place in
 * `calls`.
 */
void call_enable(const struct call_description *calls, unsigned count);

/* Gives the thread its row. Returns false if calls are not being recorded. */
__attribute__((cold)) bool call_attach_thread(void);

/* Counts a call whose cell is not the one that it had last. */
struct jm_page_cell *call_count_elsewhere(unsigned call);

/* Adds the poll's time, scaled up for those that were skipped before it. */
void call_stop_poll(struct jm_page_cell *cell);

/* Counts the call. Returns NULL for one that MPI itself makes inside another,
 * and when not recording.
 */
HOT struct jm_page_cell *call_enter(unsigned call)
{
    struct jm_page_cell *cell;
    unsigned index;

    if (UNLIKELY(!call_self.shown) && !call_attach_thread())
        return NULL;
    if (UNLIKELY(call_self.shown->state != JM_PAGE_OUTSIDE_CALL))
        return NULL;
    call_self.shown->state = JM_PAGE_IN_UNTIMED_CALL;
    index = call_self.last_cells[call];
    cell = &rank_page->cells[index];
    if (UNLIKELY(
            cell->phase
            != __atomic_load_n(&rank_page->header.phase, __ATOMIC_RELAXED)))
        return call_count_elsewhere(call);
    call_self.shown->cell = index;
    cell->count++;
    return cell;
}

HOT void call_leave(void)
{
    call_self.shown->state = JM_PAGE_OUTSIDE_CALL;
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
    shown->entry_ticks = rank_ticks();
    __atomic_store_n(&shown->state, JM_PAGE_IN_TIMED_CALL, __ATOMIC_RELEASE);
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
    uint64_t ticks = rank_ticks_between(shown->entry_ticks, rank_ticks());

    /* In this order, the collector cannot count the time twice. */
    shown->state = JM_PAGE_IN_UNTIMED_CALL;
    call_add(cell, &cell->ticks, ticks);
    return ticks;
}

#endif
