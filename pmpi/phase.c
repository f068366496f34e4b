/* The phases that a program marks.
 *
 * Phases belong to the rank. The thread that opens an outermost one owns them
 * until it closes it, and meanwhile other threads' marks are passed over: when
 * all threads of a team mark the same region, its time counts once.
 */
#include <string.h>

#include "pmpi/rank.h"

#pragma GCC visibility push(default)
#include "joulemark.h"
#pragma GCC visibility pop

#define NAME_LENGTH_MAX (JM_PAGE_NAME_BYTES - 1)
#define DEPTH_MAX 32
/* Leaves each phase, and the top level, room for a child called "other". */
#define NAMED_MAX 1000
/* For the names of the MPI calls, which may come after the phases'. */
#define SPARE_TEXT_BYTES 16384
#define INDEX_SLOTS 4096

_Static_assert(2 * (NAMED_MAX + 1) <= JM_PAGE_PHASES_MAX, "no room for other");

static bool owned;

/* Only the owner uses these. */
static uint16_t index_rows[INDEX_SLOTS]; /* by parent and name */
static uint16_t other_rows[JM_PAGE_PHASES_MAX];
static unsigned named_count;
static int other_name = -1;

static PER_THREAD struct {
    unsigned depth;          /* above 0 in the owner alone */
    unsigned unlisted_depth; /* of open marks that were passed over */
} self;

static bool is_other(uint32_t row)
{
    return (int)rank_page->phases[row].name == other_name;
}

static bool has_name(uint32_t row, const char *name)
{
    return strncmp(rank_page->text + rank_page->phases[row].name, name,
                   NAME_LENGTH_MAX)
           == 0;
}

static uint16_t add_row(uint32_t parent, int name)
{
    uint32_t row = rank_page->header.phase_count;

    rank_page->phases[row].parent = parent;
    rank_page->phases[row].name = (uint32_t)name;
    __atomic_store_n(&rank_page->header.phase_count, row + 1, __ATOMIC_RELEASE);
    return (uint16_t)row;
}

static uint32_t find_other(uint32_t parent)
{
    rank_set_flag(JM_RANK_TABLE_FULL);
    if (other_name < 0)
        other_name = rank_add_text(JM_PAGE_OTHER, strlen(JM_PAGE_OTHER), 0);
    if (!other_rows[parent])
        other_rows[parent] = add_row(parent, other_name);
    return other_rows[parent];
}

static uint32_t find_child(uint32_t parent, const char *name)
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

        if (rank_page->phases[row].parent == parent && has_name(row, name))
            return row;
    }
    if (named_count == NAMED_MAX || self.depth == DEPTH_MAX)
        return find_other(parent);
    text = rank_add_text(name, length, SPARE_TEXT_BYTES);
    if (text < 0)
        return find_other(parent);
    named_count++;
    index_rows[slot] = add_row(parent, text);
    return index_rows[slot];
}

static void close_innermost(uint64_t now)
{
    struct jm_page_header *header = &rank_page->header;
    struct jm_page_phase *phase = &rank_page->phases[header->phase];
    uint64_t ticks = rank_ticks_between(phase->entry_ticks, now);

    /* In this order, the collector cannot count the visit twice. */
    phase->entry_ticks = 0;
    __atomic_store_n(&phase->ticks, phase->ticks + ticks, __ATOMIC_RELEASE);
    header->end_ticks = now;
    __atomic_store_n(&header->phase, phase->parent, __ATOMIC_RELAXED);
    if (--self.depth == 0)
        __atomic_store_n(&owned, false, __ATOMIC_RELEASE);
}

static bool may_open(void)
{
    if (self.unlisted_depth > 0)
        return false;
    if (self.depth > 0)
        return !is_other(rank_page->header.phase);
    return !__atomic_exchange_n(&owned, true, __ATOMIC_ACQUIRE);
}

static const char *name_or_default(const char *name)
{
    return name && *name ? name : "(unnamed)";
}

void joulemark_phase_begin(const char *name)
{
    uint32_t row;

    if (!rank_join())
        return;
    if (!may_open()) {
        self.unlisted_depth++;
        return;
    }
    row = find_child(rank_page->header.phase, name_or_default(name));
    self.depth++;
    rank_page->phases[row].count++;
    rank_page->phases[row].entry_ticks = rank_ticks();
    __atomic_store_n(&rank_page->header.phase, row, __ATOMIC_RELAXED);
}

/* Returns how many phases an end with this name closes: 0 if none is open. */
static unsigned levels_to_close(const char *name)
{
    uint32_t row;

    if (self.depth == 0)
        return 0;
    row = rank_page->header.phase;
    for (unsigned levels = 1; levels <= self.depth; levels++) {
        if (is_other(row) || has_name(row, name))
            return levels;
        row = rank_page->phases[row].parent;
    }
    return 0;
}

void joulemark_phase_end(const char *name)
{
    unsigned levels;
    uint64_t now;

    if (!rank_join())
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

/* A rank that leaves before MPI_Finalize has failed: its open phases say
 * where, and are no fault in its marks.
 */
__attribute__((destructor)) static void flag_phases_left_open(void)
{
    if (self.depth > 0
        && (rank_page->header.call_count == 0
            || rank_page->header.flags & JM_RANK_FINALIZED))
        rank_set_flag(JM_RANK_UNBALANCED_PHASES);
}
