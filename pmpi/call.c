#include "pmpi/call.h"

#include <pthread.h>
#include <string.h>

#define INDEX_SLOTS 16384

/* Polls are skipped in runs of random length, lest a loop's rhythm hide its
 * slow ones. A run is at most this long, and at most this share of the polls so
 * far: the last run gets no time, and few polls are all timed.
 */
#define SKIPPED_MAX 127
#define SKIPPED_SHARE 64
/* Nor does a run take longer than this many readings of the clock, on average.
 * So slow polls, where timing costs next to nothing, are all timed.
 */
#define SKIPPED_CLOCK_READS 512

_Static_assert(2 * JM_PAGE_CELLS_MAX <= INDEX_SLOTS, "the index is too full");

/* The row of all threads before their first recorded call. None writes it. */
static struct jm_page_thread unattached = {.frame = CALL_NOT_ATTACHED};

PER_THREAD struct call_thread call_self = {.shown = &unattached};

static bool enabled;
static bool rows_taken[JM_PAGE_THREADS_MAX];
static uint16_t index_cells[INDEX_SLOTS]; /* by thread, phase and call */
static pthread_key_t row_key;

/* The state of a thread that got no row in the page. */
static PER_THREAD struct jm_page_thread unshown;

static void release_row(void *taken)
{
    call_self.shown->entry_ticks = 0;
    call_self.shown->frame = CALL_NOT_ATTACHED;
    call_self = (struct call_thread){.shown = &unattached};
    __atomic_store_n((bool *)taken, false, __ATOMIC_RELEASE);
}

/* A wrapper that is on the stack goes on, in the child's own blank page. */
static void disable_in_child(void)
{
    enabled = false;
    unshown.frame = CALL_NOT_ATTACHED;
    call_self.shown = &unshown;
    call_self.row = CALL_NO_ROW;
}

void call_enable(const struct call_description *calls, unsigned count)
{
    if (enabled || pthread_key_create(&row_key, release_row) != 0
        || pthread_atfork(NULL, NULL, disable_in_child) != 0)
        return;
    for (unsigned i = 0; i < count; i++) {
        rank_page->calls[i].name =
            (uint32_t)rank_add_text(calls[i].name, strlen(calls[i].name), 0);
        rank_page->calls[i].flags = calls[i].flags;
    }
    __atomic_store_n(&rank_page->header.call_count, count, __ATOMIC_RELEASE);
    __atomic_store_n(&enabled, true, __ATOMIC_RELEASE);
}

static void show_rows_up_to(uint32_t count)
{
    uint32_t *shown_count = &rank_page->header.thread_count;
    uint32_t seen = __atomic_load_n(shown_count, __ATOMIC_RELAXED);

    while (seen < count
           && !__atomic_compare_exchange_n(shown_count, &seen, count, true,
                                           __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

static void attach_thread(void)
{
    unsigned row = 0;

    while (row < CALL_NO_ROW
           && __atomic_exchange_n(&rows_taken[row], true, __ATOMIC_ACQUIRE))
        row++;
    call_self.row = row;
    call_self.random = (uint32_t)rank_ticks();
    if (row == CALL_NO_ROW) {
        call_self.shown = &unshown;
        return;
    }
    call_self.shown = &rank_page->threads[row];
    call_self.traffic = &rank_page->traffic[row];
    show_rows_up_to(row + 1);
    pthread_setspecific(row_key, &rows_taken[row]);
}

/* A call that is no deeper in the stack than the one under way is not inside
 * it: that one was left by longjmp() or an exception.
 */
bool call_is_outermost(word frame)
{
    if (call_self.shown->frame == CALL_OUTSIDE)
        return true;
    if (frame < call_self.shown->frame
        || !__atomic_load_n(&enabled, __ATOMIC_ACQUIRE))
        return false;
    if (call_self.shown == &unattached)
        attach_thread();
    call_self.shown->entry_ticks = 0;
    return true;
}

static unsigned add_cell(unsigned row, uint32_t phase, unsigned call)
{
    uint32_t *count = &rank_page->header.cell_count;
    uint32_t index = __atomic_load_n(count, __ATOMIC_RELAXED);

    do {
        if (index >= JM_PAGE_CELLS_MAX)
            return JM_PAGE_NO_CELL;
    } while (!__atomic_compare_exchange_n(count, &index, index + 1, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    rank_page->cells[index].phase = phase;
    rank_page->cells[index].call = (uint16_t)call;
    rank_page->cells[index].thread = (uint16_t)row;
    return index;
}

/* Another thread may take the free slot, but never for the same cell. */
static void add_to_index(unsigned slot, unsigned index)
{
    uint16_t expected = JM_PAGE_NO_CELL;

    while (!__atomic_compare_exchange_n(&index_cells[slot], &expected, index,
                                        false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
        expected = JM_PAGE_NO_CELL;
        slot = (slot + 1) % INDEX_SLOTS;
    }
}

unsigned call_find_cell(unsigned row, uint32_t phase, unsigned call)
{
    uint32_t key =
        (row * JM_PAGE_PHASES_MAX + phase) * JM_PAGE_CALLS_MAX + call;
    unsigned slot = (key * 2654435761U >> 18) % INDEX_SLOTS;
    unsigned index;

    while ((index = __atomic_load_n(&index_cells[slot], __ATOMIC_ACQUIRE))) {
        const struct jm_page_cell *cell = &rank_page->cells[index];

        if (cell->phase == phase && cell->call == call && cell->thread == row)
            return index;
        slot = (slot + 1) % INDEX_SLOTS;
    }
    index = add_cell(row, phase, call);
    if (index != JM_PAGE_NO_CELL)
        add_to_index(slot, index);
    return index;
}

struct jm_page_cell *call_count_elsewhere(unsigned call)
{
    uint32_t phase =
        __atomic_load_n(&rank_page->header.phase, __ATOMIC_RELAXED);
    unsigned index = call_self.row == CALL_NO_ROW
                         ? JM_PAGE_NO_CELL
                         : call_find_cell(call_self.row, phase, call);
    struct jm_page_cell *cell;

    call_self.last_cells[call] = (uint16_t)index;
    if (index == JM_PAGE_NO_CELL) {
        index = JM_PAGE_CELLS_MAX + call;
        __atomic_store_n(&rank_page->cells[index].shared, 1, __ATOMIC_RELAXED);
        rank_set_flag(JM_RANK_TABLE_FULL);
    }
    cell = &rank_page->cells[index];
    call_self.shown->cell = index;
    call_add(cell, &cell->count, 1);
    return cell;
}

static uint32_t choose_skipped_count(const struct jm_page_cell *cell,
                                     uint64_t read_ticks)
{
    /* A counter that is slower than reading it makes that cost look like 0. */
    uint64_t most = SKIPPED_CLOCK_READS * (read_ticks + 1)
                    / (cell->ticks / (cell->count + 1) + 1);

    if (most > cell->count / SKIPPED_SHARE)
        most = cell->count / SKIPPED_SHARE;
    if (most > SKIPPED_MAX)
        most = SKIPPED_MAX;
    call_self.random = call_self.random * 1664525U + 1013904223U;
    return (uint32_t)(call_self.random * (most + 1) >> 32);
}

void call_stop_poll(struct jm_page_cell *cell)
{
    uint64_t ticks = call_stop(cell);
    uint64_t read_ticks = rank_page->header.clock_read_ticks;

    if (cell->shared)
        return;
    /* The skipped polls did not pay for reading the clock. */
    cell->ticks += cell->skipped_count * rank_ticks_between(read_ticks, ticks);
    cell->untimed_count += cell->skipped_count;
    cell->skipped_count = choose_skipped_count(cell, read_ticks);
    cell->next_timed_count = cell->count + cell->skipped_count + 1;
}
