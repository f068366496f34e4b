#include "pmpi/call.h"

#include <pthread.h>
#include <string.h>

#include "pmpi/libc.h"

#define INDEX_SLOTS 16384

/* Only a sample of the polls is timed. Between two timed polls lies a run of
 * untimed ones, each of which is assumed to take as long as the timed poll that
 * follows. The runs have random lengths, so that the rhythm of a loop cannot
 * hide its slow polls. A run has at most SKIPPED_MAX polls, and at most one in
 * SKIPPED_SHARE of all polls so far, because the last run never gets a time.
 */
#define SKIPPED_MAX 127
#define SKIPPED_SHARE 64
/* Nor does a run take longer than this many readings of the clock, on average.
 * So slow polls, where timing costs next to nothing, are all timed.
 */
#define SKIPPED_CLOCK_READS 512

_Static_assert(2 * JM_SEGMENT_RECORDS_MAX <= INDEX_SLOTS,
               "the index is too full");

/* The row of all threads before their first recorded call. None writes it. */
static struct jm_segment_thread unattached = {.frame = CALL_NOT_ATTACHED};

PER_THREAD struct call_thread call_self = {.thread = &unattached};

static bool enabled;
static bool rows_taken[JM_SEGMENT_THREADS_MAX];
static uint16_t index_records[INDEX_SLOTS]; /* by thread, phase and call */
static pthread_key_t row_key;

/* The state of a thread that got no row in the segment. */
static PER_THREAD struct jm_segment_thread private_row;

static void release_row(void *taken)
{
    call_self.thread->entry_ticks = 0;
    call_self.thread->frame = CALL_NOT_ATTACHED;
    call_self = (struct call_thread){.thread = &unattached};
    __atomic_store_n((bool *)taken, false, __ATOMIC_RELEASE);
}

/* A wrapper that is on the stack goes on, in the child's own blank segment. */
static void disable_in_child(void)
{
    enabled = false;
    private_row.frame = CALL_NOT_ATTACHED;
    call_self.thread = &private_row;
    call_self.row = CALL_NO_ROW;
}

void call_enable(const struct call_description *calls, unsigned count)
{
    if (enabled || pthread_key_create(&row_key, release_row) != 0
        || libc_at_fork(disable_in_child) != 0)
        return;
    for (unsigned i = 0; i < count; i++) {
        rank_segment->calls[i].name =
            (uint32_t)rank_add_text(calls[i].name, strlen(calls[i].name), 0);
        rank_segment->calls[i].flags = calls[i].flags;
    }
    call_site_slow_ticks =
        CALL_SITE_CLOCK_READS * (rank_segment->header.clock_read_ticks + 1ULL);
    __atomic_store_n(&rank_segment->header.call_count, count, __ATOMIC_RELEASE);
    __atomic_store_n(&enabled, true, __ATOMIC_RELEASE);
}

static void publish_rows_up_to(uint32_t count)
{
    uint32_t *published_count = &rank_segment->header.thread_count;
    uint32_t seen = __atomic_load_n(published_count, __ATOMIC_RELAXED);

    while (seen < count
           && !__atomic_compare_exchange_n(published_count, &seen, count, true,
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
        call_self.thread = &private_row;
        return;
    }
    call_self.thread = &rank_segment->threads[row];
    call_self.traffic = &rank_segment->traffic[row];
    publish_rows_up_to(row + 1);
    pthread_setspecific(row_key, &rows_taken[row]);
}

/* A call that is no deeper in the stack than the one under way is not inside
 * it: that one was left by longjmp() or an exception.
 */
bool call_is_outermost(word frame)
{
    if (call_self.thread->frame == CALL_OUTSIDE)
        return true;
    if (frame < call_self.thread->frame
        || !__atomic_load_n(&enabled, __ATOMIC_ACQUIRE))
        return false;
    if (call_self.thread == &unattached)
        attach_thread();
    call_self.thread->entry_ticks = 0;
    return true;
}

static unsigned add_record(unsigned row, uint32_t phase, unsigned call)
{
    uint32_t *count = &rank_segment->header.record_count;
    uint32_t index = __atomic_load_n(count, __ATOMIC_RELAXED);

    do {
        if (index >= JM_SEGMENT_RECORDS_MAX)
            return JM_SEGMENT_NO_RECORD;
    } while (!__atomic_compare_exchange_n(count, &index, index + 1, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    rank_segment->records[index].phase = phase;
    rank_segment->records[index].call = (uint16_t)call;
    rank_segment->records[index].thread = (uint16_t)row;
    return index;
}

/* Another thread may take the free slot, but never for the same record. */
static void add_to_index(unsigned slot, unsigned index)
{
    uint16_t expected = JM_SEGMENT_NO_RECORD;

    while (!__atomic_compare_exchange_n(&index_records[slot], &expected, index,
                                        false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
        expected = JM_SEGMENT_NO_RECORD;
        slot = (slot + 1) % INDEX_SLOTS;
    }
}

unsigned call_find_record(unsigned row, uint32_t phase, unsigned call)
{
    uint32_t key =
        (row * JM_SEGMENT_PHASES_MAX + phase) * JM_SEGMENT_CALLS_MAX + call;
    unsigned slot = (key * 2654435761U >> 18) % INDEX_SLOTS;
    unsigned index;

    while ((index = __atomic_load_n(&index_records[slot], __ATOMIC_ACQUIRE))) {
        const struct jm_counter_record *record = &rank_segment->records[index];

        if (record->phase == phase && record->call == call
            && record->thread == row)
            return index;
        slot = (slot + 1) % INDEX_SLOTS;
    }
    index = add_record(row, phase, call);
    if (index != JM_SEGMENT_NO_RECORD)
        add_to_index(slot, index);
    return index;
}

struct jm_counter_record *call_count_slow(unsigned call)
{
    uint32_t phase =
        __atomic_load_n(&rank_segment->header.phase, __ATOMIC_RELAXED);
    unsigned index = call_self.row == CALL_NO_ROW
                         ? JM_SEGMENT_NO_RECORD
                         : call_find_record(call_self.row, phase, call);
    struct jm_counter_record *record;

    call_self.last_records[call] = (uint16_t)index;
    if (index == JM_SEGMENT_NO_RECORD) {
        index = JM_SEGMENT_RECORDS_MAX + call;
        __atomic_store_n(&rank_segment->records[index].shared, 1,
                         __ATOMIC_RELAXED);
        rank_set_flag(JM_RANK_TABLE_FULL);
    }
    record = &rank_segment->records[index];
    call_self.thread->record = index;
    call_add(record, &record->count, 1);
    return record;
}

static uint32_t choose_skipped_count(const struct jm_counter_record *record,
                                     uint64_t read_ticks)
{
    /* A counter that is slower than reading it makes that cost look like 0. */
    uint64_t most = SKIPPED_CLOCK_READS * (read_ticks + 1)
                    / (record->ticks / (record->count + 1) + 1);

    if (most > record->count / SKIPPED_SHARE)
        most = record->count / SKIPPED_SHARE;
    if (most > SKIPPED_MAX)
        most = SKIPPED_MAX;
    call_self.random = call_self.random * 1664525U + 1013904223U;
    return (uint32_t)(call_self.random * (most + 1) >> 32);
}

uint64_t call_stop_poll(struct jm_counter_record *record)
{
    uint64_t ticks = call_stop(record);
    uint64_t read_ticks = rank_segment->header.clock_read_ticks;
    uint64_t skipped_ticks;

    if (record->shared)
        return ticks;
    /* The skipped polls did not pay for reading the clock. */
    skipped_ticks =
        record->skipped_count * rank_ticks_between(read_ticks, ticks);
    record->ticks += skipped_ticks;
    record->untimed_count += record->skipped_count;
    record->skipped_count = choose_skipped_count(record, read_ticks);
    record->next_timed_count = record->count + record->skipped_count + 1;
    return ticks + skipped_ticks;
}
