#include "spank/collector/segment/decoder.h"

#include "common/clock.h"

#define CALIBRATION_MIN_NS 100000

struct clock_pair {
    uint64_t cycles;
    uint64_t ns;
};

static struct clock_pair start;

static struct clock_pair read_clock_pair(void)
{
    struct clock_pair best = {0};
    uint64_t least_ns = UINT64_MAX;

    /* The quickest try is one that was not interrupted. */
    for (int i = 0; i < 4; i++) {
        uint64_t before_ns = jm_segment_monotonic_ns();
        uint64_t cycles = jm_segment_cycles();
        uint64_t took_ns = jm_segment_monotonic_ns() - before_ns;

        if (took_ns < least_ns) {
            least_ns = took_ns;
            best = (struct clock_pair){cycles, before_ns + took_ns / 2};
        }
    }
    return best;
}

void decoder_start_calibration(void)
{
    if (!start.ns)
        start = read_clock_pair();
}

double decoder_ticks_per_ns(uint32_t clock, uint64_t *ticks, uint64_t *ns)
{
    struct clock_pair now;

    decoder_start_calibration();
    do
        now = read_clock_pair();
    while (now.ns - start.ns < CALIBRATION_MIN_NS);
    *ticks = *ns = now.ns;
    if (clock != JM_SEGMENT_CLOCK_CYCLES || now.cycles <= start.cycles)
        return 1;
    *ticks = now.cycles;
    return (double)(now.cycles - start.cycles) / (double)(now.ns - start.ns);
}

void decoder_read_clocks(struct decoder *decoder)
{
    uint64_t ns;

    decoder->tick_s = 1e-9
                      / decoder_ticks_per_ns(decoder->segment.header.clock,
                                             &decoder->now_ticks, &ns);
    decoder->now_time_s = clock_now_s();
}

static double age_s(const struct decoder *decoder, uint64_t ticks)
{
    return (double)(int64_t)(decoder->now_ticks - ticks) * decoder->tick_s;
}

double decoder_time_s(const struct decoder *decoder, uint64_t ticks)
{
    return decoder->now_time_s - age_s(decoder, ticks);
}

double decoder_open_s(const struct decoder *decoder, uint64_t ticks)
{
    double end_age_s = decoder->now_time_s - decoder->rank.end_time_s;

    return decoder_within(age_s(decoder, ticks) - end_age_s, 0,
                          decoder_run_s(decoder));
}
