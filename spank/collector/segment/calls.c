#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "spank/collector/segment/decoder.h"

/* A helper thread is in MPI for over this share of the rank's time. */
#define HELPER_MIN_SHARE 0.5

/* What one or more records have counted of one function. */
struct call_sum {
    uint64_t count;
    uint64_t bytes;
    uint64_t ticks;
    bool sampled;
};

/* Returns the call that a record counts, or UINT32_MAX if it was not read. */
static uint32_t call_of_record(const struct decoder *decoder, uint32_t index)
{
    if (index != JM_SEGMENT_NO_RECORD
        && index < decoder->segment.header.record_count)
        return decoder->segment.records[index].call;
    if (index >= JM_SEGMENT_RECORDS_MAX
        && index - JM_SEGMENT_RECORDS_MAX < decoder->shared_record_count)
        return index - JM_SEGMENT_RECORDS_MAX;
    return UINT32_MAX;
}

/* The thread that has waited longest says most about a hang. */
static bool says_more(const struct jm_segment_thread *thread,
                      const struct jm_segment_thread *other)
{
    bool waits = thread->entry_ticks > 0;

    if (waits != (other->entry_ticks > 0))
        return waits;
    /* In a call for longer, or out of one more lately. */
    return thread->entry_ticks < other->entry_ticks;
}

static double call_under_way_s(const struct decoder *decoder,
                               const struct jm_segment_thread *thread)
{
    return thread->entry_ticks > 0
               ? decoder_open_s(decoder, (uint64_t)thread->entry_ticks)
               : 0;
}

/* The first row is that of the thread that started MPI. Sets each function's
 * time in helper threads.
 */
static void find_helpers(struct decoder *decoder, double *helper_s)
{
    const struct jm_segment *segment = &decoder->segment;
    const struct jm_counter_record *record,
        *end = segment->records + segment->header.record_count;
    double thread_s[JM_SEGMENT_THREADS_MAX] = {0};

    for (record = segment->records + 1; record < end; record++)
        if (record->thread < JM_SEGMENT_THREADS_MAX)
            thread_s[record->thread] += (double)record->ticks * decoder->tick_s;
    memset(decoder->is_helper, 0, sizeof(decoder->is_helper));
    for (uint32_t i = 1; i < segment->header.thread_count; i++) {
        uint32_t call = call_of_record(decoder, segment->threads[i].record);
        double open_s = call_under_way_s(decoder, &segment->threads[i]);

        decoder->is_helper[i] =
            thread_s[i] + open_s > HELPER_MIN_SHARE * decoder_run_s(decoder);
        if (decoder->is_helper[i] && call < JM_SEGMENT_CALLS_MAX)
            helper_s[call] += open_s;
    }
    for (record = segment->records + 1; record < end; record++)
        if (record->thread < JM_SEGMENT_THREADS_MAX
            && decoder->is_helper[record->thread]
            && record->call < JM_SEGMENT_CALLS_MAX)
            helper_s[record->call] += (double)record->ticks * decoder->tick_s;
}

/* Automatic phases get their calls from all threads at once. So a function's
 * time in helper threads is spread evenly over its rows.
 */
static void spread_helper_time(struct decoder *decoder, const double *helper_s)
{
    struct jm_call *call, *end = decoder->calls + decoder->call_count;

    for (uint32_t i = 0; i < decoder->segment.header.call_count; i++) {
        double total_s = 0;

        if (helper_s[i] == 0)
            continue;
        for (call = decoder->calls; call < end; call++)
            if (call->name == decoder->call_names[i])
                total_s += call->time_s;
        for (call = decoder->calls; call < end && total_s > 0; call++)
            if (call->name == decoder->call_names[i])
                call->helper_s =
                    call->time_s * decoder_at_most(helper_s[i] / total_s, 1);
    }
}

static uint64_t take(uint64_t *from, uint64_t wanted)
{
    uint64_t taken = wanted < *from ? wanted : *from;

    *from -= taken;
    return taken;
}

/* A call that is to end an automatic phase belongs to the open one until it
 * has.
 */
static void add_call_under_way(struct decoder *decoder,
                               struct jm_counter_record *record, double time_s,
                               struct call_sum *outside)
{
    uint64_t ticks =
        (uint64_t)decoder_at_most(time_s / decoder->tick_s, 0x1p63);

    if (decoder->segment.header.marks_phases
        || record->phase == JM_SEGMENT_NO_PHASE) {
        record->ticks += ticks;
        return;
    }
    outside->ticks += ticks;
    outside->count += take(&record->count, 1);
}

/* Finds the last call, and adds the calls under way. */
static void decode_threads(struct decoder *decoder, struct call_sum *outside)
{
    const struct jm_segment_thread *last = NULL;
    struct jm_rank *rank = &decoder->rank;

    for (uint32_t i = 0; i < decoder->segment.header.thread_count; i++) {
        const struct jm_segment_thread *thread = &decoder->segment.threads[i];
        uint32_t call = call_of_record(decoder, thread->record);
        int32_t name = decoder_call_name(decoder, call);
        double in_call_s = NAN;

        if (name == JM_NONE)
            continue;
        if (thread->entry_ticks > 0) {
            in_call_s = decoder_open_s(decoder, (uint64_t)thread->entry_ticks);
            add_call_under_way(decoder,
                               &decoder->segment.records[thread->record],
                               in_call_s, &outside[call]);
        }
        /* A helper always waits, so it gives way to another that does. */
        if (last
            && (!says_more(thread, last)
                || (decoder->is_helper[i] && last->entry_ticks > 0)))
            continue;
        last = thread;
        rank->flags &= ~(uint32_t)JM_RANK_HELPER_CALLED_LAST;
        if (decoder->is_helper[i])
            rank->flags |= JM_RANK_HELPER_CALLED_LAST;
        rank->last_call_name = name;
        rank->in_call_s = in_call_s;
        rank->last_peer = thread->peer >= 0 && thread->peer < rank->world_size
                              ? thread->peer
                              : JM_NONE;
    }
}

/* Returns NULL for a sum that is empty. */
static struct jm_call *add_row(struct decoder *decoder, uint32_t number,
                               int32_t phase, struct call_sum sum)
{
    struct jm_call *call = &decoder->calls[decoder->call_count];
    uint32_t flags = decoder->segment.calls[number].flags;

    if (!(sum.count || sum.bytes || sum.ticks)
        || decoder_call_name(decoder, number) == JM_NONE)
        return NULL;
    *call = (struct jm_call){
        .phase = phase,
        .name = decoder_call_name(decoder, number),
        .time_quality =
            sum.sampled ? JM_QUALITY_ESTIMATED : JM_QUALITY_MEASURED,
        .count = sum.count,
        .bytes = sum.bytes,
        .time_s =
            decoder_at_most((double)sum.ticks * decoder->tick_s,
                            decoder_run_s(decoder) * JM_SEGMENT_THREADS_MAX),
    };
    if (flags & JM_SEGMENT_CALL_SYNCHRONISES)
        call->flags |= JM_CALL_SYNCHRONISES;
    if (flags & JM_SEGMENT_CALL_SETUP)
        call->flags |= JM_CALL_SETUP;
    if (flags & JM_SEGMENT_CALL_COLLECTIVE)
        decoder->rank.collective_count += sum.count;
    decoder->call_count++;
    return call;
}

/* One interrupted poll in the sample can make too high an estimate. */
static struct call_sum read_record(struct decoder *decoder,
                                   const struct jm_counter_record *record,
                                   double most_s)
{
    struct call_sum sum = {record->count, record->bytes, record->ticks,
                           record->untimed_count > 0};

    if ((double)sum.ticks * decoder->tick_s > most_s)
        sum.ticks = (uint64_t)decoder_at_most(most_s / decoder->tick_s, 0x1p63);
    if (record->count > record->untimed_count)
        decoder->clock_reads +=
            2 * (double)(record->count - record->untimed_count);
    return sum;
}

/* Calls outside the marked phases are only summed, in `outside`. */
static void decode_record(struct decoder *decoder,
                          const struct jm_counter_record *record,
                          struct call_sum *outside)
{
    int32_t phase = decoder_phase_row(decoder, record->phase);
    struct call_sum sum = read_record(decoder, record,
                                      phase != JM_NONE && record->untimed_count
                                          ? decoder->phases[phase].time_s
                                          : decoder_run_s(decoder));

    if (phase != JM_NONE) {
        add_row(decoder, record->call, phase, sum);
        return;
    }
    outside->count += sum.count;
    outside->bytes += sum.bytes;
    outside->ticks += sum.ticks;
    outside->sampled |= sum.sampled;
}

/* Moves calls into their automatic phase, and never changes a total. */
static void decode_copy(struct decoder *decoder,
                        const struct jm_counter_record *record,
                        struct call_sum *outside)
{
    int32_t phase = decoder_phase_row(decoder, record->phase);

    if (phase != JM_NONE)
        add_row(decoder, record->call, phase,
                (struct call_sum){take(&outside->count, record->count),
                                  take(&outside->bytes, record->bytes),
                                  take(&outside->ticks, record->ticks),
                                  outside->sampled});
}

/* Calls in a shared record have lost their phase, and get one of their own. */
static void decode_shared_record(struct decoder *decoder, uint32_t number)
{
    struct jm_call *call = add_row(
        decoder, number, JM_NONE,
        read_record(decoder,
                    &decoder->segment.records[JM_SEGMENT_RECORDS_MAX + number],
                    INFINITY));

    if (call)
        call->phase = decoder_add_to_other(decoder, call->time_s);
}

static void decode_records(struct decoder *decoder, struct call_sum *outside)
{
    const struct jm_segment_header *header = &decoder->segment.header;
    const struct jm_counter_record *records = decoder->segment.records;

    for (uint32_t i = 1; i < header->record_count; i++) {
        if (records[i].call < header->call_count
            && records[i].thread != JM_SEGMENT_COPY)
            decode_record(decoder, &records[i], &outside[records[i].call]);
    }
    for (uint32_t i = 1; i < header->record_count; i++) {
        if (records[i].call < header->call_count
            && records[i].thread == JM_SEGMENT_COPY)
            decode_copy(decoder, &records[i], &outside[records[i].call]);
    }
    for (uint32_t i = 0; i < header->call_count; i++)
        add_row(decoder, i, decoder->open_automatic_phase, outside[i]);
    for (uint32_t i = 0; i < decoder->shared_record_count; i++)
        decode_shared_record(decoder, i);
}

static int compare_calls(const void *left, const void *right)
{
    const struct jm_call *a = left;
    const struct jm_call *b = right;

    return a->phase != b->phase ? a->phase - b->phase : a->name - b->name;
}

/* Sums the threads' records into one row for each phase and call. */
void decoder_find_calls(struct decoder *decoder)
{
    struct jm_call *calls = decoder->calls;
    struct call_sum outside[JM_SEGMENT_CALLS_MAX] = {0}; /* the marked phases */
    double helper_s[JM_SEGMENT_CALLS_MAX] = {0};
    size_t kept = 0;

    find_helpers(decoder, helper_s);
    decode_threads(decoder, outside);
    decode_records(decoder, outside);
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
    spread_helper_time(decoder, helper_s);
}

double decoder_sum_mpi_s(const struct decoder *decoder)
{
    const struct jm_segment *segment = &decoder->segment;
    double sum_s = 0;

    for (uint32_t i = 1; i < segment->header.record_count; i++) {
        if (segment->records[i].thread != JM_SEGMENT_COPY)
            sum_s += (double)segment->records[i].ticks * decoder->tick_s;
    }
    for (uint32_t i = 0; i < segment->header.thread_count; i++) {
        int64_t entry_ticks = segment->threads[i].entry_ticks;

        if (entry_ticks > 0)
            sum_s += fmax(decoder->now_time_s
                              - decoder_time_s(decoder, (uint64_t)entry_ticks),
                          0);
    }
    return sum_s;
}
