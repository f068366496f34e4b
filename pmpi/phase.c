/* Phases belong to the rank, not to a thread. The thread that opens an
 * outermost phase holds the lock until it closes that phase, and meanwhile the
 * marks of other threads are ignored. So when all threads mark the same region,
 * its time counts once.
 */
#include "pmpi/phase.h"

#include <sched.h>
#include <string.h>

#include "pmpi/attach.h"
#include "pmpi/automatic.h"
#include "pmpi/interval.h"
#include "pmpi/phase_table.h"

#define NAME_LENGTH_MAX (JM_SEGMENT_NAME_BYTES - 1)
#define DEPTH_MAX 32
/* Leaves each phase, and the top level, room for a child called "other". */
#define NAMED_MAX 1000
#define INDEX_SLOTS 4096
#define HINT_BITS 8

_Static_assert(2 * (NAMED_MAX + 1) + PHASE_AUTOMATIC_MAX
                   <= JM_SEGMENT_PHASES_MAX,
               "no room for other");

/* The lock guards these. */
static uint16_t index_rows[INDEX_SLOTS];   /* by parent and name */
static uint16_t hint_rows[1 << HINT_BITS]; /* by parent and name's address */
static uint16_t other_rows[JM_SEGMENT_PHASES_MAX];
static unsigned named_count;
static int other_name = -1;

static PER_THREAD struct {
    unsigned depth;          /* above 0 only with the lock */
    unsigned unlisted_depth; /* of open marks that were passed over */
} self;

static bool is_other(uint32_t row)
{
    return (int)rank_segment->phases[row].name == other_name;
}

static bool has_name(uint32_t row, const char *name)
{
    return strncmp(rank_segment->text + rank_segment->phases[row].name, name,
                   NAME_LENGTH_MAX)
           == 0;
}

static uint32_t find_other(uint32_t parent)
{
    rank_set_flag(JM_RANK_TABLE_FULL);
    if (other_name < 0)
        other_name =
            rank_add_text(JM_SEGMENT_OTHER, strlen(JM_SEGMENT_OTHER), 0);
    if (!other_rows[parent])
        other_rows[parent] = phase_add_row(parent, other_name, JM_PHASE_MARKED);
    return other_rows[parent];
}

NOT_INLINED static uint32_t search_child(uint32_t parent, const char *name)
{
    uint32_t hash = parent * 2654435761U;
    size_t length = 0;
    uint32_t slot;
    int text;

    for (; name[length] && length < NAME_LENGTH_MAX; length++)
        hash = hash * 33 + (unsigned char)name[length];
    for (slot = (hash * 2654435761U >> 16) % INDEX_SLOTS; index_rows[slot];
         slot = (slot + 1) % INDEX_SLOTS) {
        uint32_t row = index_rows[slot];

        if (rank_segment->phases[row].parent == parent && has_name(row, name))
            return row;
    }
    if (named_count == NAMED_MAX || self.depth == DEPTH_MAX)
        return find_other(parent);
    text = rank_add_text(name, length, PHASE_SPARE_TEXT_BYTES);
    if (text < 0)
        return find_other(parent);
    named_count++;
    index_rows[slot] = phase_add_row(parent, text, JM_PHASE_MARKED);
    return index_rows[slot];
}

/* A name mostly comes from the same address, which saves hashing it. */
static uint32_t find_child(uint32_t parent, const char *name)
{
    uint16_t *hint = &hint_rows[hash_bits((word)name + parent, HINT_BITS)];

    if (!*hint || rank_segment->phases[*hint].parent != parent
        || !has_name(*hint, name))
        *hint = (uint16_t)search_child(parent, name);
    return *hint;
}

static void close_innermost(uint64_t now)
{
    struct jm_segment_header *header = &rank_segment->header;
    struct jm_segment_phase *phase = &rank_segment->phases[header->phase];
    uint64_t ticks = rank_ticks_between(phase->entry_ticks, now);

    /* In this order, the collector cannot count the visit twice. */
    phase->entry_ticks = 0;
    __atomic_store_n(&phase->ticks, phase->ticks + ticks, __ATOMIC_RELEASE);
    header->end_ticks = now;
    interval_end(header->phase, now);
    __atomic_store_n(&header->phase, phase->parent, __ATOMIC_RELAXED);
    if (--self.depth == 0)
        phase_unlock();
}

/* Before the first mark, only a thread that ends an automatic phase can hold
 * the lock. That does not take long, and the mark must not be lost.
 */
NOT_INLINED static bool lock_before_first_mark(void)
{
    while (!__atomic_load_n(&rank_segment->header.marks_phases,
                            __ATOMIC_RELAXED)) {
        if (phase_try_lock())
            return true;
        sched_yield();
    }
    return false;
}

static bool may_open(void)
{
    if (self.unlisted_depth > 0)
        return false;
    if (self.depth > 0)
        return !is_other(rank_segment->header.phase);
    return phase_try_lock() || lock_before_first_mark();
}

static const char *name_or_default(const char *name)
{
    return name && *name ? name : "(unnamed)";
}

void joulemark_phase_begin(const char *name)
{
    struct jm_segment_header *header;
    uint64_t now;
    uint32_t row;

    if (!attach())
        return;
    if (!may_open()) {
        self.unlisted_depth++;
        return;
    }
    header = &rank_segment->header;
    if (UNLIKELY(!header->marks_phases)) {
        automatic_flush_intervals();
        __atomic_store_n(&header->marks_phases, true, __ATOMIC_RELAXED);
    }
    row = find_child(header->phase, name_or_default(name));
    self.depth++;
    rank_segment->phases[row].count++;
    now = rank_ticks();
    rank_segment->phases[row].entry_ticks = now;
    interval_end(header->phase, now);
    __atomic_store_n(&header->phase, row, __ATOMIC_RELAXED);
}

/* Returns how many phases an end with this name closes: 0 if none is open. */
static unsigned levels_to_close(const char *name)
{
    uint32_t row;

    if (self.depth == 0)
        return 0;
    row = rank_segment->header.phase;
    for (unsigned levels = 1; levels <= self.depth; levels++) {
        if (is_other(row) || has_name(row, name))
            return levels;
        row = rank_segment->phases[row].parent;
    }
    return 0;
}

void joulemark_phase_end(const char *name)
{
    unsigned levels;
    uint64_t now;

    if (!attach())
        return;
    if (self.unlisted_depth > 0) {
        self.unlisted_depth--;
        return;
    }
    now = rank_ticks();
    levels = levels_to_close(name_or_default(name));
    if (levels != 1)
        rank_set_flag(JM_RANK_UNBALANCED_PHASES);
    while (levels-- > 0)
        close_innermost(now);
}

void phase_end_innermost(void)
{
    if (!attach())
        return;
    if (self.unlisted_depth > 0)
        self.unlisted_depth--;
    else if (self.depth > 0)
        close_innermost(rank_ticks());
    else
        rank_set_flag(JM_RANK_UNBALANCED_PHASES);
}

/* A rank that leaves before MPI_Finalize has failed: its open phases say
 * where, and are no fault in its marks.
 */
__attribute__((destructor)) static void flag_phases_left_open(void)
{
    if (self.depth > 0
        && (rank_segment->header.call_count == 0
            || rank_segment->header.flags & JM_RANK_FINALIZED))
        rank_set_flag(JM_RANK_UNBALANCED_PHASES);
}
