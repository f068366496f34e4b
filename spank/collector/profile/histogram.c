#include "spank/collector/profile/histogram.h"

#include "common/sorted.h"

/* Past this many bins, further places count as unknown. */
#define BINS_MAX 4096
/* Beside the segment's rows. */
#define OPEN_PHASE UINT16_MAX

struct sample {
    uint64_t time_ns;
    uint32_t location;
    enum jm_activity activity;
};

struct bin {
    union {
        uint64_t key;
        struct {
            uint32_t location;
            uint16_t phase;
            uint16_t activity;
        };
    };
    uint64_t count;
};

static void add_to_bins(struct array *bins, struct bin term)
{
    struct bin *bin = sorted_find(bins, sizeof(*bin), term.key);

    if (!bin && bins->count >= BINS_MAX) {
        term.location = LOCATION_UNKNOWN;
        term.phase = JM_SEGMENT_NO_PHASE;
        bin = sorted_find(bins, sizeof(*bin), term.key);
    }
    if (bin)
        bin->count += term.count;
    else
        sorted_insert(bins, sizeof(term), &term);
}

/* Adds bins to others, one for each function. Those of the open phase move to
 * `open_phase`.
 */
static void fold(struct array *into, const struct array *from,
                 const struct locations *locations, uint16_t open_phase)
{
    for (size_t i = 0; i < from->count; i++) {
        struct bin bin = ((const struct bin *)from->items)[i];

        bin.location = locations_canonical(locations, bin.location);
        if (bin.phase == OPEN_PHASE)
            bin.phase = open_phase;
        add_to_bins(into, bin);
    }
}

/* Joins the bins that have turned out to be of one function. */
static void compact(struct array *bins, const struct locations *locations)
{
    const struct bin *items = bins->items;
    struct array folded = {0};
    size_t i = 0;

    while (i < bins->count
           && locations_canonical(locations, items[i].location)
                  == items[i].location)
        i++;
    if (i == bins->count)
        return;
    fold(&folded, bins, locations, OPEN_PHASE);
    array_release(bins);
    *bins = folded;
}

void histogram_add(struct histogram *histogram, uint64_t time_ns,
                   uint32_t location, enum jm_activity activity)
{
    struct sample sample = {time_ns, location, activity};

    array_append(&histogram->fresh, &sample, sizeof(sample), 1);
}

void histogram_settle(struct histogram *histogram,
                      const struct locations *locations, int segment_fd,
                      uint64_t until_ns)
{
    /* Kept, so that its memory is faulted in once. */
    static struct boundaries boundaries;
    const struct sample *samples = histogram->fresh.items;

    boundaries_read(&boundaries, segment_fd, &histogram->next_boundary,
                    until_ns);
    if (boundaries.count > 0) {
        fold(&histogram->closed, &histogram->open, locations,
             (uint16_t)boundaries_first_phase(&boundaries));
        histogram->open.count = 0;
    }
    for (size_t i = 0; i < histogram->fresh.count; i++) {
        struct bin bin = {.location = samples[i].location,
                          .phase = JM_SEGMENT_NO_PHASE,
                          .activity = (uint16_t)samples[i].activity,
                          .count = 1};
        int phase = segment_fd < 0
                        ? JM_SEGMENT_NO_PHASE
                        : boundaries_phase_at(&boundaries, samples[i].time_ns);

        bin.phase = phase == BOUNDARIES_OPEN ? OPEN_PHASE : (uint16_t)phase;
        add_to_bins(phase == BOUNDARIES_OPEN ? &histogram->open
                                             : &histogram->closed,
                    bin);
    }
    histogram->fresh.count = 0;
    if (histogram->open.count + histogram->closed.count > BINS_MAX / 8) {
        compact(&histogram->open, locations);
        compact(&histogram->closed, locations);
    }
}

static int32_t phase_row(const struct segment_phase_rows *phases,
                         uint16_t phase)
{
    if (phase == OPEN_PHASE)
        return phases->open;
    return phase < phases->count ? phases->rows[phase] : JM_NONE;
}

void histogram_add_records(const struct histogram *histogram,
                           const struct locations *locations,
                           const struct segment_phase_rows *phases,
                           double period_s, struct records *records)
{
    struct array bins = {0}, rows = {0};

    fold(&bins, &histogram->closed, locations, OPEN_PHASE);
    fold(&bins, &histogram->open, locations, OPEN_PHASE);
    for (size_t i = 0; i < bins.count; i++) {
        const struct bin *bin = (const struct bin *)bins.items + i;
        struct jm_samples row = {
            .location = locations_id(locations, bin->location),
            .phase = phase_row(phases, bin->phase),
            .activity = bin->activity,
            .count = bin->count,
            .time_s = (double)bin->count * period_s,
        };

        array_append(&rows, &row, sizeof(row), 1);
    }
    if (rows.count > 0)
        records_add(records, JM_RECORD_SAMPLES, rows.items,
                    sizeof(struct jm_samples), rows.count);
    array_release(&bins);
    array_release(&rows);
}

void histogram_release(struct histogram *histogram)
{
    array_release(&histogram->fresh);
    array_release(&histogram->open);
    array_release(&histogram->closed);
}
