/* Reads a rank page into memory of our own, once, and checks every number in
 * that copy before using it. The page is never mapped here.
 */
#include "spank/collector/page.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "jm/rank_page.h"

#define CELL_ROWS (JM_PAGE_CELLS_MAX + JM_PAGE_CALLS_MAX)
/* With the world's name and JM_PAGE_OTHER. */
#define NAMES_MAX (JM_PAGE_CALLS_MAX + JM_PAGE_PHASES_MAX + 2)
/* Names that overlap in the page must not make a record larger than it. */
#define NAMES_BYTES (JM_PAGE_TEXT_BYTES + 2 * JM_PAGE_NAME_BYTES)
#define CALIBRATION_MIN_NS 100000
#define KNOWN_RANK_FLAGS                                                       \
    (JM_RANK_FINALIZED | JM_RANK_BYTES_UNKNOWN | JM_RANK_TABLE_FULL            \
     | JM_RANK_UNBALANCED_PHASES)

struct clock_pair {
    uint64_t cycles;
    uint64_t ns;
};

struct names {
    size_t count;
    size_t size;
    uint32_t checksums[NAMES_MAX];
    uint32_t offsets[NAMES_MAX];
    char text[NAMES_BYTES];
};

/* Large, and touched only as far as the page is in use. */
struct decoder {
    struct jm_page page;
    size_t shared_cell_count;

    double tick_s;
    uint64_t now_ticks;
    double now_time_s;

    struct jm_rank rank;
    double clock_reads; /* that the rank has made */
    struct names names;
    int32_t call_names[JM_PAGE_CALLS_MAX];
    int32_t phase_rows[JM_PAGE_PHASES_MAX]; /* by the page's row */
    struct jm_phase phases[JM_PAGE_PHASES_MAX];
    size_t phase_count;
    struct jm_call calls[CELL_ROWS];
    size_t call_count;
};

static struct clock_pair read_clock_pair(void)
{
    struct clock_pair best = {0};
    uint64_t least_ns = UINT64_MAX;

    /* The quickest try is one that was not interrupted. */
    for (int i = 0; i < 4; i++) {
        uint64_t before_ns = jm_page_monotonic_ns();
        uint64_t cycles = jm_page_cycles();
        uint64_t took_ns = jm_page_monotonic_ns() - before_ns;

        if (took_ns < least_ns) {
            least_ns = took_ns;
            best = (struct clock_pair){cycles, before_ns + took_ns / 2};
        }
    }
    return best;
}

/* The cycle counter's rate is taken from the first page's creation until it is
 * needed, so no rank waits for it, or has a say in it.
 */
static struct clock_pair calibration_start(void)
{
    static struct clock_pair start;

    if (!start.ns)
        start = read_clock_pair();
    return start;
}

static void read_clocks(struct decoder *decoder)
{
    struct clock_pair start = calibration_start();
    struct clock_pair now;
    struct timespec wall;

    do
        now = read_clock_pair();
    while (now.ns - start.ns < CALIBRATION_MIN_NS);
    clock_gettime(CLOCK_REALTIME, &wall);
    decoder->now_time_s = (double)wall.tv_sec + (double)wall.tv_nsec * 1e-9;
    decoder->now_ticks = now.ns;
    decoder->tick_s = 1e-9;
    if (decoder->page.header.clock == JM_PAGE_CLOCK_CYCLES
        && now.cycles > start.cycles) {
        decoder->now_ticks = now.cycles;
        decoder->tick_s *=
            (double)(now.ns - start.ns) / (double)(now.cycles - start.cycles);
    }
}

static double at_most(double value, double most)
{
    return value < most ? value : most;
}

static double within(double value, double least, double most)
{
    return value < least ? least : at_most(value, most);
}

static double age_s(const struct decoder *decoder, uint64_t ticks)
{
    return (double)(int64_t)(decoder->now_ticks - ticks) * decoder->tick_s;
}

static double run_s(const struct decoder *decoder)
{
    return decoder->rank.end_time_s - decoder->rank.start_time_s;
}

/* How long it is from then to the rank's end. */
static double open_s(const struct decoder *decoder, uint64_t entry_ticks)
{
    double end_age_s = decoder->now_time_s - decoder->rank.end_time_s;

    return within(age_s(decoder, entry_ticks) - end_age_s, 0, run_s(decoder));
}

static bool read_part(int fd, struct jm_page *copy, void *part, size_t size)
{
    return size == 0
           || pread(fd, part, size, (char *)part - (char *)copy)
                  == (ssize_t)size;
}

/* Cuts the count down to what the table holds. */
static bool read_table(int fd, struct jm_page *copy, void *table,
                       size_t row_size, uint32_t *count, uint32_t count_max)
{
    if (*count > count_max)
        *count = count_max;
    return read_part(fd, copy, table, *count * row_size);
}

/* Threads come after cells: a call that ends in between is then missed for
 * this once, and not counted twice.
 */
static bool read_page(int fd, struct decoder *decoder)
{
    struct jm_page *page = &decoder->page;
    struct jm_page_header *header = &page->header;

    if (!read_part(fd, page, header, sizeof(*header))
        || header->version != JM_PAGE_VERSION
        || !read_table(fd, page, page->calls, sizeof(page->calls[0]),
                       &header->call_count, JM_PAGE_CALLS_MAX))
        return false;
    decoder->shared_cell_count =
        header->flags & JM_RANK_TABLE_FULL ? header->call_count : 0;
    return read_table(fd, page, page->text, 1, &header->text_bytes,
                      JM_PAGE_TEXT_BYTES)
           && read_table(fd, page, page->phases, sizeof(page->phases[0]),
                         &header->phase_count, JM_PAGE_PHASES_MAX)
           && read_table(fd, page, page->cells, sizeof(page->cells[0]),
                         &header->cell_count, JM_PAGE_CELLS_MAX)
           && read_part(fd, page, &page->cells[JM_PAGE_CELLS_MAX],
                        decoder->shared_cell_count * sizeof(page->cells[0]))
           && read_table(fd, page, page->threads, sizeof(page->threads[0]),
                         &header->thread_count, JM_PAGE_THREADS_MAX);
}

/* Returns the same index for the same text; JM_NONE if empty or out of room. */
static int32_t add_name(struct names *names, const char *text, size_t size)
{
    size_t length = strnlen(
        text, size < JM_PAGE_NAME_BYTES ? size : JM_PAGE_NAME_BYTES - 1);
    uint32_t checksum = (uint32_t)crc32_z(0, (const Bytef *)text, length);

    for (size_t i = 0; i < names->count; i++) {
        const char *known = names->text + names->offsets[i];

        if (names->checksums[i] == checksum && strncmp(known, text, length) == 0
            && known[length] == '\0')
            return (int32_t)i;
    }
    if (length == 0 || names->count == NAMES_MAX
        || length >= NAMES_BYTES - names->size)
        return JM_NONE;
    names->checksums[names->count] = checksum;
    names->offsets[names->count] = (uint32_t)names->size;
    memcpy(names->text + names->size, text, length);
    names->text[names->size + length] = '\0';
    names->size += length + 1;
    return (int32_t)names->count++;
}

static int32_t add_page_name(struct decoder *decoder, uint32_t offset)
{
    uint32_t size = decoder->page.header.text_bytes;

    if (offset >= size)
        return JM_NONE;
    return add_name(&decoder->names, decoder->page.text + offset,
                    size - offset);
}

static int32_t call_name(struct decoder *decoder, uint32_t call)
{
    if (call >= decoder->page.header.call_count)
        return JM_NONE;
    if (decoder->call_names[call] == JM_NONE)
        decoder->call_names[call] =
            add_page_name(decoder, decoder->page.calls[call].name);
    return decoder->call_names[call];
}

/* Finds or adds a row of PHASES. There is room: the page's first is not one. */
static int32_t phase_named(struct decoder *decoder, int32_t parent,
                           int32_t name)
{
    if (name == JM_NONE)
        return JM_NONE;
    for (size_t i = 0; i < decoder->phase_count; i++) {
        if (decoder->phases[i].name == name
            && decoder->phases[i].parent == parent)
            return (int32_t)i;
    }
    decoder->phases[decoder->phase_count] = (struct jm_phase){
        .parent = parent, .name = name, .origin = JM_PHASE_MARKED};
    return (int32_t)decoder->phase_count++;
}

static int32_t phase_row(const struct decoder *decoder, uint32_t page_row)
{
    if (page_row == JM_PAGE_NO_PHASE
        || page_row >= decoder->page.header.phase_count)
        return JM_NONE;
    return decoder->phase_rows[page_row];
}

static void add_to_phase(struct decoder *decoder, int32_t row, uint64_t count,
                         double time_s)
{
    struct jm_phase *phase = &decoder->phases[row];

    phase->count += count;
    phase->time_s = at_most(phase->time_s + time_s, run_s(decoder));
}

static void decode_phases(struct decoder *decoder)
{
    for (uint32_t i = 1; i < decoder->page.header.phase_count; i++) {
        const struct jm_page_phase *phase = &decoder->page.phases[i];
        double time_s = (double)phase->ticks * decoder->tick_s;
        int32_t row = JM_NONE;

        if (phase->parent < i)
            row = phase_named(decoder, phase_row(decoder, phase->parent),
                              add_page_name(decoder, phase->name));
        decoder->phase_rows[i] = row;
        if (row == JM_NONE)
            continue;
        if (phase->entry_ticks)
            time_s += open_s(decoder, phase->entry_ticks);
        add_to_phase(decoder, row, phase->count, time_s);
        decoder->clock_reads += 2 * (double)phase->count;
    }
    decoder->rank.last_phase = phase_row(decoder, decoder->page.header.phase);
}

/* Returns the call that a cell counts, or UINT32_MAX if it was not read. */
static uint32_t call_of_cell(const struct decoder *decoder, uint32_t index)
{
    if (index != JM_PAGE_NO_CELL && index < decoder->page.header.cell_count)
        return decoder->page.cells[index].call;
    if (index >= JM_PAGE_CELLS_MAX
        && index - JM_PAGE_CELLS_MAX < decoder->shared_cell_count)
        return index - JM_PAGE_CELLS_MAX;
    return UINT32_MAX;
}

/* The thread that has waited longest says most about a hang. */
static bool says_more(const struct jm_page_thread *thread,
                      const struct jm_page_thread *other)
{
    bool waits = thread->state == JM_PAGE_IN_TIMED_CALL;

    if (waits != (other->state == JM_PAGE_IN_TIMED_CALL))
        return waits;
    return waits ? thread->entry_ticks < other->entry_ticks
                 : thread->entry_ticks > other->entry_ticks;
}

/* Finds the last call, and adds the calls under way to their cells. */
static void decode_threads(struct decoder *decoder)
{
    const struct jm_page_thread *last = NULL;
    struct jm_rank *rank = &decoder->rank;

    for (uint32_t i = 0; i < decoder->page.header.thread_count; i++) {
        const struct jm_page_thread *thread = &decoder->page.threads[i];
        int32_t name = call_name(decoder, call_of_cell(decoder, thread->cell));
        double in_call_s = NAN;

        if (name == JM_NONE)
            continue;
        if (thread->state == JM_PAGE_IN_TIMED_CALL) {
            in_call_s = open_s(decoder, thread->entry_ticks);
            decoder->page.cells[thread->cell].ticks +=
                (uint64_t)at_most(in_call_s / decoder->tick_s, 0x1p63);
        }
        if (last && !says_more(thread, last))
            continue;
        last = thread;
        rank->last_call_name = name;
        rank->in_call_s = in_call_s;
        rank->last_peer = thread->peer >= 0 && thread->peer < rank->world_size
                              ? thread->peer
                              : JM_NONE;
    }
}

/* Calls in a shared cell have lost their phase, and get one of their own. */
static void place_shared_call(struct decoder *decoder, struct jm_call *call)
{
    call->phase = phase_named(
        decoder, JM_NONE,
        add_name(&decoder->names, JM_PAGE_OTHER, sizeof(JM_PAGE_OTHER)));
    call->time_s = at_most(call->time_s, run_s(decoder) * JM_PAGE_THREADS_MAX);
    if (call->phase != JM_NONE)
        add_to_phase(decoder, call->phase, 0, call->time_s);
}

static void place_call(const struct decoder *decoder, struct jm_call *call,
                       uint32_t page_phase)
{
    call->phase = phase_row(decoder, page_phase);
    call->time_s = at_most(call->time_s, run_s(decoder));
    /* One interrupted poll in the sample can make too high an estimate. */
    if (call->phase != JM_NONE && call->time_quality == JM_QUALITY_ESTIMATED)
        call->time_s =
            at_most(call->time_s, decoder->phases[call->phase].time_s);
}

static void decode_cell(struct decoder *decoder, uint32_t index)
{
    const struct jm_page_cell *cell = &decoder->page.cells[index];
    uint32_t number = call_of_cell(decoder, index);
    struct jm_call call = {
        .name = cell->count ? call_name(decoder, number) : JM_NONE,
        .time_quality =
            cell->untimed_count ? JM_QUALITY_ESTIMATED : JM_QUALITY_MEASURED,
        .count = cell->count,
        .bytes = cell->bytes,
        .time_s = (double)cell->ticks * decoder->tick_s,
    };
    uint32_t flags;

    if (call.name == JM_NONE)
        return;
    flags = decoder->page.calls[number].flags;
    if (flags & JM_PAGE_CALL_SYNCHRONISES)
        call.flags |= JM_CALL_SYNCHRONISES;
    if (flags & JM_PAGE_CALL_SETUP)
        call.flags |= JM_CALL_SETUP;
    if (flags & JM_PAGE_CALL_COLLECTIVE)
        decoder->rank.collective_count += cell->count;
    if (index < JM_PAGE_CELLS_MAX)
        place_call(decoder, &call, cell->phase);
    else
        place_shared_call(decoder, &call);
    if (cell->count > cell->untimed_count)
        decoder->clock_reads += 2 * (double)(cell->count - cell->untimed_count);
    decoder->calls[decoder->call_count++] = call;
}

static int compare_calls(const void *left, const void *right)
{
    const struct jm_call *a = left;
    const struct jm_call *b = right;

    return a->phase != b->phase ? a->phase - b->phase : a->name - b->name;
}

/* Sums the threads' cells into one row for each phase and call. */
static void decode_calls(struct decoder *decoder)
{
    struct jm_call *calls = decoder->calls;
    size_t kept = 0;

    for (uint32_t i = 1; i < decoder->page.header.cell_count; i++)
        decode_cell(decoder, i);
    for (uint32_t i = 0; i < decoder->shared_cell_count; i++)
        decode_cell(decoder, JM_PAGE_CELLS_MAX + i);
    qsort(calls, decoder->call_count, sizeof(*calls), compare_calls);
    for (size_t i = 0; i < decoder->call_count; i++) {
        if (kept == 0 || compare_calls(&calls[kept - 1], &calls[i]) != 0) {
            calls[kept++] = calls[i];
            continue;
        }
        calls[kept - 1].count += calls[i].count;
        calls[kept - 1].bytes += calls[i].bytes;
        calls[kept - 1].time_s += calls[i].time_s;
        if (calls[i].time_quality == JM_QUALITY_ESTIMATED)
            calls[kept - 1].time_quality = JM_QUALITY_ESTIMATED;
    }
    decoder->call_count = kept;
}

static void decode_header(struct decoder *decoder,
                          const struct page_owner *owner)
{
    const struct jm_page_header *header = &decoder->page.header;
    struct jm_rank *rank = &decoder->rank;
    double end_time_s =
        within(owner->end_time_s, owner->start_time_s, INFINITY);

    *rank = (struct jm_rank){
        .rank = header->rank < 0 ? JM_NONE : header->rank,
        .world_size = header->world_size > 0 ? header->world_size : JM_NONE,
        .world_name = add_name(&decoder->names, header->world_name,
                               sizeof(header->world_name)),
        .flags = header->flags & KNOWN_RANK_FLAGS,
        .last_call_name = JM_NONE,
        .last_peer = JM_NONE,
        .start_time_s =
            within(decoder->now_time_s - age_s(decoder, header->start_ticks),
                   owner->start_time_s, end_time_s),
        .end_time_s = end_time_s,
        .in_call_s = NAN,
        .on_cpu_s = (double)header->on_cpu_ns / 1e9,
        .cpu_wait_s = (double)header->cpu_wait_ns / 1e9,
        .peak_rss_bytes =
            header->peak_rss_bytes ? (double)header->peak_rss_bytes : NAN,
    };
    if (rank->world_size != JM_NONE && rank->rank >= rank->world_size)
        rank->rank = JM_NONE;
    if (header->flags & JM_RANK_FINALIZED && header->phase == JM_PAGE_NO_PHASE)
        rank->end_time_s =
            within(decoder->now_time_s - age_s(decoder, header->end_ticks),
                   rank->start_time_s, end_time_s);
}

static void decode(struct decoder *decoder, const struct page_owner *owner)
{
    const struct jm_page_header *header = &decoder->page.header;
    double overhead_ticks;

    decoder->clock_reads = 0;
    decoder->names.count = 0;
    decoder->names.size = 0;
    decoder->phase_count = 0;
    decoder->call_count = 0;
    for (uint32_t i = 0; i < header->call_count; i++)
        decoder->call_names[i] = JM_NONE;
    read_clocks(decoder);
    decode_header(decoder, owner);
    decode_phases(decoder);
    decode_threads(decoder);
    decode_calls(decoder);
    /* Beside reading the clock, a wrapper does little. */
    overhead_ticks = (double)header->joining_ticks
                     + decoder->clock_reads * header->clock_read_ticks;
    decoder->rank.overhead_s =
        at_most(overhead_ticks * decoder->tick_s, run_s(decoder));
}

int page_create(void)
{
    int fd = memfd_create("joulemark-page", MFD_CLOEXEC | MFD_ALLOW_SEALING);

    if (fd < 0)
        return -1;
    if (ftruncate(fd, sizeof(struct jm_page)) < 0
        || fcntl(fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL)
               < 0) {
        int saved_errno = errno;

        close(fd);
        errno = saved_errno;
        return -1;
    }
    calibration_start();
    return fd;
}

void page_add_records(int page_fd, const struct page_owner *owner,
                      struct records *records)
{
    /* Kept, so that a checkpoint of many ranks faults its memory in once. */
    static struct decoder decoder;

    if (!read_page(page_fd, &decoder))
        return;
    decode(&decoder, owner);
    records_add(records, JM_RECORD_NAMES, decoder.names.text, 1,
                decoder.names.size);
    records_add(records, JM_RECORD_RANK, &decoder.rank, sizeof(decoder.rank),
                1);
    records_add(records, JM_RECORD_PHASES, decoder.phases,
                sizeof(decoder.phases[0]), decoder.phase_count);
    records_add(records, JM_RECORD_CALLS, decoder.calls,
                sizeof(decoder.calls[0]), decoder.call_count);
}
