#include <math.h>
#include <string.h>

#include "spank/collector/segment/decoder.h"

/* A figure is an estimate if more than this share of its time is in doubt. */
#define DOUBT_MAX 0.01

/* What was counted in each phase, with its children. */
static struct sum {
    double counted_s;
    double shared_s;
    double values[JM_HANDSHAKE_COUNTERS_MAX];
} sums[DECODER_PHASES_MAX];

static void add_sum(struct sum *sum, const struct sum *term)
{
    sum->counted_s += term->counted_s;
    sum->shared_s += term->shared_s;
    for (size_t i = 0; i < JM_HANDSHAKE_COUNTERS_MAX; i++)
        sum->values[i] += term->values[i];
}

static void sum_phases(const struct decoder *decoder)
{
    memset(sums, 0, decoder->phase_count * sizeof(sums[0]));
    for (uint32_t i = 1; i < decoder->segment.header.phase_count; i++) {
        const struct jm_segment_counts *counts = &decoder->segment.counts[i];
        int32_t row = decoder_phase_row(decoder, i);
        struct sum term = {
            .counted_s = (double)counts->ticks * decoder->tick_s,
            .shared_s = (double)counts->shared_ticks * decoder->tick_s,
        };

        memcpy(term.values, counts->values, sizeof(term.values));
        if (row != JM_NONE)
            add_sum(&sums[row], &term);
    }
    for (size_t i = decoder->phase_count; i-- > 0;) {
        if (decoder->phases[i].parent != JM_NONE)
            add_sum(&sums[decoder->phases[i].parent], &sums[i]);
    }
}

/* Time after the last reading is taken to be like the time before it. */
static void allow_for_doubt(struct jm_phase_counter *row, double time_s)
{
    const struct sum *sum = &sums[row->phase];
    double uncounted_s = time_s - sum->counted_s;

    if (uncounted_s > 0)
        row->value *= time_s / sum->counted_s;
    if (sum->shared_s + uncounted_s > DOUBT_MAX * time_s
        && row->quality < JM_QUALITY_ESTIMATED)
        row->quality = JM_QUALITY_ESTIMATED;
    if (!(row->value >= 0 && isfinite(row->value)) || sum->counted_s == 0
        || row->quality >= JM_QUALITY_MISSING) {
        row->value = NAN;
        row->quality = JM_QUALITY_MISSING;
    }
}

/* `names` are those of the handshake's counters, of which several may be one.
 */
static void add_counter(struct decoder *decoder,
                        const struct segment_owner *owner, const int32_t *names,
                        size_t name_count, size_t first)
{
    for (size_t phase = 0; phase < decoder->phase_count; phase++) {
        struct jm_phase_counter row = {.phase = (int32_t)phase,
                                       .name = names[first]};

        for (size_t i = first; i < name_count; i++) {
            if (names[i] != row.name)
                continue;
            row.value += sums[phase].values[i] * owner->counters[i].weight;
            if (decoder->segment.counter_qualities[i] > row.quality)
                row.quality = decoder->segment.counter_qualities[i];
        }
        allow_for_doubt(&row, decoder->phases[phase].time_s);
        decoder->counters[decoder->counter_count++] = row;
    }
}

void decoder_find_counters(struct decoder *decoder,
                           const struct segment_owner *owner)
{
    int32_t names[JM_HANDSHAKE_COUNTERS_MAX];
    size_t count = owner->counter_count;

    decoder->counter_count = 0;
    /* With fewer, the rank ran out of descriptors. */
    if (decoder->segment.header.counter_count != count)
        return;
    sum_phases(decoder);
    for (size_t i = 0; i < count; i++)
        names[i] = decoder_name(decoder, owner->counters[i].name,
                                JM_SEGMENT_NAME_BYTES);
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;

        while (names[first] != names[i])
            first++;
        if (first == i && names[i] != JM_NONE)
            add_counter(decoder, owner, names, count, i);
    }
}
