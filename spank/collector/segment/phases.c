#include <stdio.h>

#include "spank/collector/segment/decoder.h"

static bool is_automatic(const struct decoder *decoder)
{
    return !decoder->segment.header.marks_phases;
}

/* Finds or adds a row. */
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
        .parent = parent,
        .name = name,
        .origin = is_automatic(decoder) ? JM_PHASE_AUTOMATIC : JM_PHASE_MARKED};
    return (int32_t)decoder->phase_count++;
}

int32_t decoder_phase_row(const struct decoder *decoder, uint32_t segment_row)
{
    if (segment_row == JM_SEGMENT_NO_PHASE
        || segment_row >= decoder->segment.header.phase_count)
        return JM_NONE;
    return decoder->phase_rows[segment_row];
}

static void add_to_phase(struct decoder *decoder, int32_t row, uint64_t count,
                         double time_s)
{
    struct jm_phase *phase = &decoder->phases[row];

    phase->count += count;
    phase->time_s =
        decoder_at_most(phase->time_s + time_s, decoder_run_s(decoder));
}

int32_t decoder_add_to_other(struct decoder *decoder, double time_s)
{
    int32_t row = phase_named(
        decoder, JM_NONE,
        decoder_name(decoder, JM_SEGMENT_OTHER, sizeof(JM_SEGMENT_OTHER)));

    if (row != JM_NONE)
        add_to_phase(decoder, row, 0, time_s);
    return row;
}

/* The call that would have named it has not ended. */
static int32_t name_open_phase(struct decoder *decoder)
{
    const struct jm_segment_header *header = &decoder->segment.header;
    int32_t last = decoder_phase_row(decoder, header->last_interval_phase);
    char name[JM_SEGMENT_NAME_BYTES];

    if (last == JM_NONE || header->shutting_down)
        snprintf(name, sizeof(name), "%s",
                 last == JM_NONE ? JM_SEGMENT_STARTUP : JM_SEGMENT_SHUTDOWN);
    else
        snprintf(name, sizeof(name), "after %s",
                 decoder->names.text
                     + decoder->names.offsets[decoder->phases[last].name]);
    return decoder_name(decoder, name, sizeof(name));
}

static int32_t add_open_automatic_phase(struct decoder *decoder)
{
    const struct jm_segment_header *header = &decoder->segment.header;
    int32_t row;

    if (!is_automatic(decoder) || header->call_count == 0
        || header->flags & JM_RANK_FINALIZED)
        return JM_NONE;
    row = phase_named(decoder, JM_NONE, name_open_phase(decoder));
    if (row != JM_NONE)
        add_to_phase(decoder, row, 1,
                     decoder_open_s(decoder, header->last_interval_end_ticks));
    return row;
}

void decoder_find_phases(struct decoder *decoder)
{
    for (uint32_t i = 1; i < decoder->segment.header.phase_count; i++) {
        const struct jm_segment_phase *phase = &decoder->segment.phases[i];
        double time_s = (double)phase->ticks * decoder->tick_s;
        int32_t row = JM_NONE;

        if (phase->parent < i
            && (phase->origin == JM_PHASE_AUTOMATIC) == is_automatic(decoder))
            row =
                phase_named(decoder, decoder_phase_row(decoder, phase->parent),
                            decoder_segment_name(decoder, phase->name));
        decoder->phase_rows[i] = row;
        if (row == JM_NONE)
            continue;
        if (phase->entry_ticks)
            time_s += decoder_open_s(decoder, phase->entry_ticks);
        add_to_phase(decoder, row, phase->count, time_s);
        if (!is_automatic(decoder))
            decoder->clock_reads += 2 * (double)phase->count;
    }
    decoder->open_automatic_phase = add_open_automatic_phase(decoder);
    decoder->rank.last_phase =
        is_automatic(decoder)
            ? decoder->open_automatic_phase
            : decoder_phase_row(decoder, decoder->segment.header.phase);
}

struct span_list {
    struct jm_span spans[JM_SEGMENT_SPANS_MAX + 2];
    size_t count;
    double end_s;
};

/* Time outside all phases is left as a gap. */
static void extend(struct span_list *list, const struct decoder *decoder,
                   int32_t phase, double end_time_s)
{
    double start_s = list->end_s;

    list->end_s = decoder_within(end_time_s - decoder->rank.start_time_s,
                                 start_s, decoder_run_s(decoder));
    if (phase != JM_NONE && list->end_s > start_s)
        list->spans[list->count++] = (struct jm_span){
            phase, (float)start_s, (float)(list->end_s - start_s)};
}

void decoder_add_timeline(const struct decoder *decoder,
                          struct records *records)
{
    const struct jm_segment_header *header = &decoder->segment.header;
    const struct jm_segment_span *spans = decoder->segment.spans;
    struct span_list list = {0};

    for (uint32_t i = 0; i < header->span_count; i++)
        extend(&list, decoder, decoder_phase_row(decoder, spans[i].phase),
               decoder_time_s(decoder, spans[i].end_ticks));
    extend(&list, decoder, decoder_phase_row(decoder, header->open_span_phase),
           decoder_time_s(decoder, header->last_interval_end_ticks));
    extend(&list, decoder, decoder->rank.last_phase, decoder->rank.end_time_s);
    records_add(records, JM_RECORD_TIMELINE, list.spans, sizeof(list.spans[0]),
                list.count);
}
