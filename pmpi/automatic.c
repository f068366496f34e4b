#include "pmpi/automatic.h"

#include <string.h>

#include "pmpi/call.h"
#include "pmpi/interval.h"
#include "pmpi/phase_table.h"
#include "pmpi/symbol.h"

/* The rest are start-up, shutdown and other. */
#define SITES_MAX (PHASE_AUTOMATIC_MAX - 3)
#define SITE_SLOT_BITS 9
#define SOURCES_MAX 2048

uint64_t automatic_due_ticks;

/* The lock of the phases guards all this. */
static struct site {
    word caller;
    uint16_t row;
} sites[1 << SITE_SLOT_BITS];
static unsigned site_count;
static uint16_t startup_row, shutdown_row, other_row;

/* By row: how much of its time was passed to the timeline and the counters. */
static uint64_t flushed_ticks[1 + PHASE_AUTOMATIC_MAX];

/* A record that a thread counts in, and how much of it has been copied. */
static struct source {
    const struct jm_counter_record *record;
    uint64_t count;
    uint64_t bytes;
    uint64_t ticks;
    uint64_t sum; /* of those three, none of which ever falls */
    struct jm_counter_record *last_copy;
} sources[SOURCES_MAX];
static unsigned source_count;
static uint32_t listed_record_count = JM_SEGMENT_NO_RECORD + 1;

static uint16_t row_called(uint16_t *row, const char *name)
{
    if (!*row)
        *row = phase_add_row(JM_SEGMENT_NO_PHASE,
                             rank_add_text(name, strlen(name), 0),
                             JM_PHASE_AUTOMATIC);
    return *row;
}

__attribute__((cold)) static uint16_t add_site(struct site *site, word caller)
{
    char name[JM_SEGMENT_NAME_BYTES];
    uint64_t start_ticks = rank_ticks();
    int text = -1;

    if (site_count < SITES_MAX) {
        site_count++;
        site->caller = caller;
        symbol_describe(caller, name, sizeof(name));
        text = rank_add_text(name, strlen(name), PHASE_SPARE_TEXT_BYTES);
        rank_add_overhead(start_ticks);
    }
    if (text >= 0)
        return phase_add_row(JM_SEGMENT_NO_PHASE, text, JM_PHASE_AUTOMATIC);
    rank_set_flag(JM_RANK_TABLE_FULL);
    return row_called(&other_row, JM_SEGMENT_OTHER);
}

static uint16_t row_of_site(word caller)
{
    unsigned slot = hash_bits(caller, SITE_SLOT_BITS);

    while (sites[slot].caller && sites[slot].caller != caller)
        slot = (slot + 1) % COUNT_OF(sites);
    if (!sites[slot].caller)
        sites[slot].row = add_site(&sites[slot], caller);
    return sites[slot].row;
}

static void list_new_sources(void)
{
    uint32_t record_count =
        __atomic_load_n(&rank_segment->header.record_count, __ATOMIC_RELAXED);

    for (; listed_record_count < record_count; listed_record_count++) {
        const struct jm_counter_record *record =
            &rank_segment->records[listed_record_count];

        if (record->phase != JM_SEGMENT_NO_PHASE)
            continue;
        if (source_count < SOURCES_MAX)
            sources[source_count++].record = record;
        else
            rank_set_flag(JM_RANK_TABLE_FULL);
    }
}

/* Returns NULL if there is no room. */
ALWAYS_INLINE struct jm_counter_record *find_copy(struct source *source,
                                                  uint32_t row)
{
    unsigned index;

    if (source->last_copy && source->last_copy->phase == row)
        return source->last_copy;
    index = call_find_record(JM_SEGMENT_COPY, row, source->record->call);
    if (index == JM_SEGMENT_NO_RECORD) {
        rank_set_flag(JM_RANK_TABLE_FULL);
        return NULL;
    }
    return source->last_copy = &rank_segment->records[index];
}

/* Another thread may be counting in the record meanwhile. */
ALWAYS_INLINE void copy_increase(struct source *source, uint32_t row)
{
    uint64_t count = __atomic_load_n(&source->record->count, __ATOMIC_ACQUIRE);
    uint64_t ticks = __atomic_load_n(&source->record->ticks, __ATOMIC_RELAXED);
    uint64_t bytes = __atomic_load_n(&source->record->bytes, __ATOMIC_RELAXED);
    struct jm_counter_record *copy;

    if (count + ticks + bytes == source->sum)
        return;
    copy = find_copy(source, row);
    if (copy) {
        copy->count += count - source->count;
        copy->bytes += bytes - source->bytes;
        copy->ticks += ticks - source->ticks;
    }
    source->count = count;
    source->bytes = bytes;
    source->ticks = ticks;
    source->sum = count + ticks + bytes;
}

void automatic_flush_intervals(void)
{
    for (uint32_t row = 1; row < rank_segment->header.phase_count; row++) {
        uint64_t ticks = rank_segment->phases[row].ticks;

        if (ticks != flushed_ticks[row])
            interval_add(row, ticks - flushed_ticks[row]);
        flushed_ticks[row] = ticks;
    }
}

static void copy_increases(uint32_t row)
{
    for (unsigned i = 0; i < source_count; i++)
        copy_increase(&sources[i], row);
}

static void follow_visit(uint32_t row, uint64_t now)
{
    list_new_sources();
    copy_increases(row);
    if (now >= interval_due_ticks()) {
        automatic_flush_intervals();
        interval_do_due_work(now);
    }
    automatic_due_ticks = interval_due_ticks();
}

static void end_visit(uint32_t row, uint64_t now)
{
    automatic_count_visit(&rank_segment->phases[row], row, now);
    follow_visit(row, now);
}

static bool program_marks(void)
{
    return __atomic_load_n(&rank_segment->header.marks_phases,
                           __ATOMIC_RELAXED);
}

/* Of two collectives that end at the same moment, one ends no phase. */
static bool try_lock(void)
{
    if (program_marks() || !rank_profiled || !phase_try_lock())
        return false;
    if (program_marks()) {
        phase_unlock();
        return false;
    }
    return true;
}

void automatic_end_startup(void)
{
    if (!try_lock())
        return;
    rank_segment->header.shutting_down = false;
    end_visit(row_called(&startup_row, JM_SEGMENT_STARTUP), rank_ticks());
    phase_unlock();
}

uint32_t automatic_end_phase(word caller, uint64_t now)
{
    uint32_t row;

    if (!try_lock())
        return JM_SEGMENT_NO_PHASE;
    row = row_of_site(caller);
    end_visit(row, now);
    phase_unlock();
    return row;
}

/* Taking the lock would cost more than the copying. If a second thread appears
 * and ends a phase at this very moment, some calls go to the wrong phase.
 */
void automatic_follow_visit(void)
{
    const struct jm_segment_header *header = &rank_segment->header;
    uint32_t row = header->last_interval_phase;
    uint64_t now = header->last_interval_end_ticks;
    uint64_t due_ticks = interval_due_ticks();

    if (LIKELY(now < due_ticks) && automatic_needs_no_lock()
        && LIKELY(header->record_count == listed_record_count)) {
        copy_increases(row);
        automatic_due_ticks = due_ticks;
    } else if (try_lock()) {
        follow_visit(row, now);
        phase_unlock();
    }
}

void automatic_begin_shutdown(word caller)
{
    automatic_end_phase(caller, rank_ticks());
    rank_segment->header.shutting_down = true;
}

/* No later boundary is certain, so the counters are read whatever it costs. */
void automatic_end_shutdown(uint64_t now)
{
    if (!phase_try_lock())
        return;
    if (program_marks()) {
        interval_end(JM_SEGMENT_NO_PHASE, now);
    } else {
        end_visit(row_called(&shutdown_row, JM_SEGMENT_SHUTDOWN), now);
        automatic_flush_intervals();
    }
    phase_counters_read();
    phase_unlock();
}
