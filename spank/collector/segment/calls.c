#include <math.h>
#include <stdlib.h>

#include "spank/collector/segment/decoder.h"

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
    size_t kept = 0;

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
}
