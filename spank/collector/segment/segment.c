/* Reads a shared segment into memory of our own, once, and checks every number
 * in that copy before using it. The segment is never mapped here.
 */
#include "spank/collector/segment/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spank/collector/segment/decoder.h"

/* Writing a large core file takes time. */
#define CRASH_AGE_MAX_NS 600000000000

#define KNOWN_RANK_FLAGS                                                       \
    (JM_RANK_FINALIZED | JM_RANK_BYTES_UNKNOWN | JM_RANK_TABLE_FULL            \
     | JM_RANK_UNBALANCED_PHASES | JM_RANK_STATIC_MPI)

/* Kept, so that a checkpoint of many ranks faults its memory in once. */
static struct decoder kept_decoder;

static bool read_part(int fd, struct jm_segment *copy, void *part, size_t size)
{
    return size == 0
           || pread(fd, part, size, (char *)part - (char *)copy)
                  == (ssize_t)size;
}

/* Cuts the count down to what the table holds. */
static bool read_table(int fd, struct jm_segment *copy, void *table,
                       size_t row_size, uint32_t *count, uint32_t count_max)
{
    if (*count > count_max)
        *count = count_max;
    return read_part(fd, copy, table, *count * row_size);
}

/* After the tables whose counts these share. */
static bool read_details(int fd, struct jm_segment *segment)
{
    struct jm_segment_header *header = &segment->header;

    return read_part(fd, segment, segment->traffic,
                     header->thread_count * sizeof(segment->traffic[0]))
           && read_part(fd, segment, &segment->shared_traffic,
                        sizeof(segment->shared_traffic))
           && read_part(fd, segment, segment->counts,
                        header->phase_count * sizeof(segment->counts[0]))
           && read_table(fd, segment, segment->counter_qualities,
                         sizeof(segment->counter_qualities[0]),
                         &header->counter_count, JM_HANDSHAKE_COUNTERS_MAX)
           && read_table(fd, segment, segment->spans, sizeof(segment->spans[0]),
                         &header->span_count, JM_SEGMENT_SPANS_MAX);
}

/* Threads come after records: a call that ends in between is then missed for
 * this once, and not counted twice.
 */
static bool read_calls_made(int fd, struct jm_segment *segment)
{
    struct jm_segment_header *header = &segment->header;

    return read_table(fd, segment, segment->records,
                      sizeof(segment->records[0]), &header->record_count,
                      JM_SEGMENT_RECORDS_MAX)
           && read_table(fd, segment, segment->threads,
                         sizeof(segment->threads[0]), &header->thread_count,
                         JM_SEGMENT_THREADS_MAX);
}

static bool read_segment(int fd, struct decoder *decoder)
{
    struct jm_segment *segment = &decoder->segment;
    struct jm_segment_header *header = &segment->header;

    if (!read_part(fd, segment, header, sizeof(*header))
        || header->version != JM_SEGMENT_VERSION
        || !read_table(fd, segment, segment->calls, sizeof(segment->calls[0]),
                       &header->call_count, JM_SEGMENT_CALLS_MAX))
        return false;
    decoder->shared_record_count =
        header->flags & JM_RANK_TABLE_FULL ? header->call_count : 0;
    return read_table(fd, segment, segment->text, 1, &header->text_bytes,
                      JM_SEGMENT_TEXT_BYTES)
           && read_table(fd, segment, segment->phases,
                         sizeof(segment->phases[0]), &header->phase_count,
                         JM_SEGMENT_PHASES_MAX)
           && read_part(fd, segment, &segment->records[JM_SEGMENT_RECORDS_MAX],
                        decoder->shared_record_count
                            * sizeof(segment->records[0]))
           && read_calls_made(fd, segment) && read_details(fd, segment);
}

static void decode_header(struct decoder *decoder,
                          const struct segment_owner *owner)
{
    const struct jm_segment_header *header = &decoder->segment.header;
    struct jm_rank *rank = &decoder->rank;
    double end_time_s =
        decoder_within(owner->end_time_s, owner->start_time_s, INFINITY);

    *rank = (struct jm_rank){
        .rank = header->rank < 0 ? JM_NONE : header->rank,
        .world_size = header->world_size > 0 ? header->world_size : JM_NONE,
        .world_name = decoder_name(decoder, header->world_name,
                                   sizeof(header->world_name)),
        .flags = header->flags & KNOWN_RANK_FLAGS,
        .last_call_name = JM_NONE,
        .last_peer = JM_NONE,
        .start_time_s =
            decoder_within(decoder_time_s(decoder, header->start_ticks),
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
    if (header->flags & JM_RANK_FINALIZED
        && header->phase == JM_SEGMENT_NO_PHASE)
        rank->end_time_s =
            decoder_within(decoder_time_s(decoder, header->end_ticks),
                           rank->start_time_s, end_time_s);
}

static void decode(struct decoder *decoder, const struct segment_owner *owner)
{
    const struct jm_segment_header *header = &decoder->segment.header;
    double overhead_ticks;

    decoder->clock_reads = 0;
    decoder->names.count = 0;
    decoder->names.size = 0;
    decoder->phase_count = 0;
    decoder->call_count = 0;
    for (uint32_t i = 0; i < header->call_count; i++)
        decoder->call_names[i] = JM_NONE;
    decoder_read_clocks(decoder);
    decode_header(decoder, owner);
    decoder_find_phases(decoder);
    decoder_find_calls(decoder);
    if (owner->polling_s > 0 && !(header->flags & JM_RANK_FINALIZED))
        decoder->rank.in_call_s =
            fmax(decoder->rank.in_call_s, owner->polling_s);
    decoder_find_counters(decoder, owner);
    /* Beside reading the clock, a wrapper does little. */
    overhead_ticks = (double)header->overhead_ticks
                     + decoder->clock_reads * header->clock_read_ticks;
    decoder->rank.overhead_s = decoder_at_most(overhead_ticks * decoder->tick_s,
                                               decoder_run_s(decoder));
}

/* A return address may already belong to the line after the call. */
static void add_call_sites(int fd, struct decoder *decoder,
                           const struct segment_owner *owner,
                           struct records *records)
{
    struct jm_segment *segment = &decoder->segment;
    struct jm_call_site rows[JM_COUNT(segment->sites)];
    size_t count = 0;

    if (!owner->locate || segment->header.call_count == 0
        || !read_part(fd, segment, segment->sites, sizeof(segment->sites)))
        return;
    for (size_t i = 0; i < JM_COUNT(segment->sites); i++) {
        const struct jm_segment_site *site = &segment->sites[i];
        uint32_t call = site->key % JM_SEGMENT_CALLS_MAX;

        if (site->key == 0 || call >= segment->header.call_count
            || decoder->call_names[call] == JM_NONE)
            continue;
        rows[count++] = (struct jm_call_site){
            .location = owner->locate(owner->context,
                                      site->key / JM_SEGMENT_CALLS_MAX - 1),
            .name = decoder->call_names[call],
            .time_s = (double)site->ticks * decoder->tick_s,
        };
    }
    if (count > 0)
        records_add(records, JM_RECORD_CALL_SITES, rows, sizeof(*rows), count);
}

static void list_phase_rows(const struct decoder *decoder,
                            struct segment_phase_rows *phases)
{
    phases->count = decoder->segment.header.phase_count;
    for (uint32_t i = 0; i < phases->count; i++)
        phases->rows[i] = decoder_phase_row(decoder, i);
    phases->open = decoder->rank.last_phase;
}

int segment_create(void)
{
    int fd = memfd_create(SEGMENT_FILE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);

    if (fd < 0)
        return -1;
    if (ftruncate(fd, sizeof(struct jm_segment)) < 0
        || fcntl(fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL)
               < 0) {
        int saved_errno = errno;

        close(fd);
        errno = saved_errno;
        return -1;
    }
    decoder_start_calibration();
    return fd;
}

/* Reads only the records and the threads, as it runs at each sample. */
double segment_mpi_s(int segment_fd)
{
    struct jm_segment *segment = &kept_decoder.segment;
    struct jm_segment_header *header = &segment->header;

    if (!read_part(segment_fd, segment, header, sizeof(*header))
        || header->version != JM_SEGMENT_VERSION
        || header->flags & (JM_RANK_TABLE_FULL | JM_RANK_STATIC_MPI)
        || header->call_count == 0 || !read_calls_made(segment_fd, segment))
        return NAN;
    decoder_read_clocks(&kept_decoder);
    return decoder_sum_mpi_s(&kept_decoder);
}

void segment_add_records(int segment_fd, const struct segment_owner *owner,
                         struct records *records)
{
    struct decoder *decoder = &kept_decoder;

    if (!read_segment(segment_fd, decoder))
        return;
    decode(decoder, owner);
    records_add(records, JM_RECORD_NAMES, decoder->names.text, 1,
                decoder->names.size);
    records_add(records, JM_RECORD_RANK, &decoder->rank, sizeof(decoder->rank),
                1);
    records_add(records, JM_RECORD_PHASES, decoder->phases,
                sizeof(decoder->phases[0]), decoder->phase_count);
    records_add(records, JM_RECORD_CALLS, decoder->calls,
                sizeof(decoder->calls[0]), decoder->call_count);
    records_add(records, JM_RECORD_PHASE_COUNTERS, decoder->counters,
                sizeof(decoder->counters[0]), decoder->counter_count);
    decoder_add_sizes(decoder, records);
    decoder_add_peers(decoder, records);
    decoder_add_timeline(decoder, records);
    decoder_add_syncs(decoder, records);
    add_call_sites(segment_fd, decoder, owner, records);
    if (owner->phase_rows)
        list_phase_rows(decoder, owner->phase_rows);
}

int segment_read_crash(int segment_fd, struct jm_stack_copy *stack)
{
    static struct jm_segment_crash crash;
    const off_t offset = offsetof(struct jm_segment, crash);

    if (pread(segment_fd, &crash.signal, sizeof(crash.signal), offset)
            != sizeof(crash.signal)
        || crash.signal == 0
        || pread(segment_fd, &crash, sizeof(crash), offset) != sizeof(crash)
        || crash.signal < 0 || crash.signal >= NSIG
        || jm_segment_monotonic_ns() - crash.time_ns > CRASH_AGE_MAX_NS)
        return 0;
    *stack = crash.stack;
    return (int)crash.signal;
}
