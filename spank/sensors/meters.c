#include "spank/sensors/meters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "spank/sensors/sensor.h"
#include "spank/sensors/tally.h"

#define PIECES_MAX 512
#define POWER_MAX_W 4000.0
#define READ_TRIES 3

/* In order of preference. */
static const struct sensor *const sensors[] = {&powercap_sensor};

struct piece {
    const struct sensor *sensor;
    struct meter_offer offer;
    struct tally tally;
    size_t meter; /* the index of the meter that it adds to */
};

struct meters {
    const struct machine *machine;
    struct notes *notes;
    const struct sensor *opening;
    size_t meter_count;
    size_t piece_count;
    struct piece pieces[PIECES_MAX];
};

static bool same_meter(const struct meter_offer *left,
                       const struct meter_offer *right)
{
    return left->kind == right->kind && left->domain == right->domain
           && left->index == right->index && left->channel == right->channel;
}

void meters_offer(struct meters *meters, const struct meter_offer *offer)
{
    bool declined = meters->piece_count == PIECES_MAX;
    size_t meter = meters->meter_count;

    for (size_t i = 0; i < meters->piece_count; i++) {
        const struct piece *other = &meters->pieces[i];

        if (!same_meter(&other->offer, offer))
            continue;
        meter = other->meter;
        declined |= other->sensor != meters->opening
                    || other->offer.piece == offer->piece;
    }
    if (declined) {
        meters->opening->close(offer->handle);
        return;
    }
    meters->meter_count += meter == meters->meter_count;
    meters->pieces[meters->piece_count++] = (struct piece){
        .sensor = meters->opening,
        .offer = *offer,
        .tally = {.units_per_count = offer->units_per_count,
                  .max_units_per_s = POWER_MAX_W,
                  .range = offer->range},
        .meter = meter,
    };
}

struct meters *meters_open(const struct machine *machine, struct notes *notes)
{
    struct meters *meters = calloc(1, sizeof(*meters));
    size_t note_count = notes->count;

    if (!meters)
        return NULL;
    meters->machine = machine;
    meters->notes = notes;
    for (size_t i = 0; i < JM_COUNT(sensors); i++) {
        meters->opening = sensors[i];
        if (sensors[i]->probe(machine))
            sensors[i]->open(machine, meters, notes);
    }
    if (meters->meter_count == 0 && notes->count == note_count)
        notes_add(notes, JM_TOPIC_ENERGY,
                  "run \"modprobe intel_rapl_msr\" (on AMD too); virtual "
                  "machines have none",
                  "no energy meter in /sys/class/powercap");
    return meters;
}

void meters_close(struct meters *meters)
{
    if (!meters)
        return;
    for (size_t i = 0; i < meters->piece_count; i++)
        meters->pieces[i].sensor->close(meters->pieces[i].offer.handle);
    free(meters);
}

double meters_poll_s(const struct meters *meters)
{
    double poll_s = INFINITY;

    for (size_t i = 0; i < meters->piece_count; i++)
        poll_s = fmin(poll_s, tally_poll_s(&meters->pieces[i].tally));
    return poll_s;
}

void meters_read(struct meters *meters, double time_s)
{
    for (size_t i = 0; i < meters->piece_count; i++) {
        struct piece *piece = &meters->pieces[i];
        uint64_t count;

        /* If all tries fail, the next reading covers this one's time too. */
        for (int try = 0; try < READ_TRIES; try++) {
            if (piece->sensor->read(meters->machine, piece->offer.handle,
                                    &count)
                == 0) {
                tally_add(&piece->tally, time_s, count);
                break;
            }
        }
        if (piece->tally.lost_s > 0)
            notes_add(meters->notes, JM_TOPIC_ENERGY,
                      "that time is left out; check the driver's "
                      "max_energy_range_uj",
                      "a %s counter went back and has no range to wrap at",
                      piece->sensor->name);
    }
}

size_t meters_count(const struct meters *meters)
{
    return meters->meter_count;
}

struct jm_meter meters_get(const struct meters *meters, size_t index)
{
    struct jm_meter meter = {.measured_s = INFINITY};

    for (size_t i = 0; i < meters->piece_count; i++) {
        const struct piece *piece = &meters->pieces[i];

        if (piece->meter != index)
            continue;
        meter.kind = piece->offer.kind;
        meter.domain = piece->offer.domain;
        meter.index = piece->offer.index;
        meter.channel = piece->offer.channel;
        meter.total += piece->tally.total;
        meter.measured_s = fmin(meter.measured_s, piece->tally.measured_s);
        snprintf(meter.source, sizeof(meter.source), "%s", piece->sensor->name);
    }
    /* Nothing that is powered uses no energy. */
    if (meter.measured_s == 0 || meter.total == 0) {
        meter.quality = JM_QUALITY_MISSING;
        meter.total = NAN;
        meter.measured_s = 0;
    }
    return meter;
}
