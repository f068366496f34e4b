#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "spank/sensors/meters/meter_set.h"

#define PIECES_MAX 2048
#define PART_POWER_MAX_W 6e3
#define NODE_POWER_MAX_W 1e5
#define TRAFFIC_MAX_BYTES_PER_S 2e12
#define READ_TRIES 5
#define READ_RETRY_US 1000

/* In order of preference: counters before gauges. */
static const struct sensor *const sensors[] = {
    &cray_node_sensor, &perf_power_sensor,   &powercap_sensor,
    &nvml_sensor,      &amdgpu_sensor,       &cray_parts_sensor,
    &hwmon_sensor,     &stated_power_sensor, &dram_sensor,
};

struct meter_offer meter_energy_offer(enum jm_domain domain, int32_t index,
                                      double units_per_count)
{
    return (struct meter_offer){.kind = JM_METER_ENERGY,
                                .domain = domain,
                                .index = index,
                                .channel = JM_NONE,
                                .units_per_count = units_per_count};
}

static struct tally_rules rules_for(const struct meter_offer *offer)
{
    struct tally_rules rules = {.units_per_count = offer->units_per_count,
                                .max_units_per_s = PART_POWER_MAX_W,
                                .range = offer->range,
                                .gauge = offer->gauge,
                                .may_rest = offer->kind != JM_METER_ENERGY};

    if (offer->kind != JM_METER_ENERGY)
        rules.max_units_per_s = TRAFFIC_MAX_BYTES_PER_S;
    else if (offer->domain == JM_DOMAIN_NODE && !offer->range)
        rules.max_units_per_s = NODE_POWER_MAX_W;
    return rules;
}

static bool is_repeat(const struct meters *meters, const struct piece *piece)
{
    const struct meter_offer *offer = &piece->offer;

    for (size_t i = 0; i < meters->piece_count; i++) {
        const struct meter_offer *other = &meters->pieces[i].offer;

        if (meters->pieces[i].rank == piece->rank && other->kind == offer->kind
            && other->domain == offer->domain && other->index == offer->index
            && other->channel == offer->channel && other->piece == offer->piece)
            return true;
    }
    return false;
}

static void close_piece(const struct piece *piece)
{
    if (piece->offer.handle)
        piece->sensor->close(piece->offer.handle);
}

void meters_offer(struct meters *meters, const struct meter_offer *offer)
{
    struct piece piece = {
        .sensor = sensors[meters->opening],
        .rank = (unsigned)meters->opening * (UINT8_MAX + 1) + offer->variant,
        .offer = *offer,
        .tally.rules = rules_for(offer),
    };

    piece.poll_s = fmax(offer->poll_s, tally_poll_s(&piece.tally));
    if (meters->piece_count == PIECES_MAX || is_repeat(meters, &piece))
        close_piece(&piece);
    else
        meters->pieces[meters->piece_count++] = piece;
}

int32_t meters_index_end(const struct meters *meters, enum jm_domain domain)
{
    int32_t end = 0;

    for (size_t i = 0; i < meters->piece_count; i++) {
        const struct meter_offer *offer = &meters->pieces[i].offer;

        if (offer->kind == JM_METER_ENERGY && offer->domain == domain
            && offer->index >= end)
            end = offer->index + 1;
    }
    return end;
}

void meters_excuse(struct meters *meters, const char *remedy,
                   const char *cause_format, ...)
{
    struct jm_note *excuse = &meters->excuses[sensors[meters->opening]->need];
    va_list arguments;

    if (*excuse->cause)
        return;
    snprintf(excuse->remedy, sizeof(excuse->remedy), "%s", remedy);
    va_start(arguments, cause_format);
    vsnprintf(excuse->cause, sizeof(excuse->cause), cause_format, arguments);
    va_end(arguments);
}

/* What a sensor cannot read stays as a gap, unless it can read nothing. */
static void open_sensor(struct meters *meters)
{
    size_t first = meters->piece_count;

    sensors[meters->opening]->open(meters->machine, meters);
    for (size_t i = first; i < meters->piece_count; i++)
        if (meters->pieces[i].offer.handle)
            return;
    meters->piece_count = first;
}

struct meters *meters_open(const struct machine *machine, struct notes *notes)
{
    struct meters *meters = calloc(1, sizeof(*meters));

    if (!meters)
        return NULL;
    meters->machine = machine;
    meters->notes = notes;
    meters->pieces = calloc(PIECES_MAX, sizeof(*meters->pieces));
    for (; meters->pieces && meters->opening < JM_COUNT(sensors);
         meters->opening++)
        open_sensor(meters);
    if (!meters->pieces || meter_feeds_build(meters) < 0) {
        meters_close(meters);
        return NULL;
    }
    meter_feeds_update(meters);
    meter_notes_add_missing(meters);
    return meters;
}

void meters_close(struct meters *meters)
{
    if (!meters)
        return;
    for (size_t i = 0; i < meters->piece_count; i++)
        close_piece(&meters->pieces[i]);
    free(meters->pieces);
    free(meters->feeds);
    free(meters->list);
    free(meters);
}

static void read_piece(const struct meters *meters, struct piece *piece,
                       double time_s)
{
    bool was_well = piece->tally.time_s == piece->tally.last_time_s;
    struct reading reading = {0};

    if (!piece->offer.handle) {
        tally_miss(&piece->tally, time_s, ENODEV);
        return;
    }
    for (int try = 1;
         piece->sensor->read(meters->machine, piece->offer.handle, &reading)
         < 0;
         try++) {
        if (errno != EINVAL || !was_well || try == READ_TRIES) {
            tally_miss(&piece->tally, time_s, errno);
            return;
        }
        usleep(READ_RETRY_US);
    }
    tally_add(&piece->tally, time_s, reading);
}

void meters_read(struct meters *meters, double time_s)
{
    for (size_t i = 0; i < meters->piece_count; i++)
        read_piece(meters, &meters->pieces[i], time_s);
    meter_feeds_update(meters);
    if (++meters->read_count > 1)
        meter_notes_update_faults(meters);
}

double meters_poll_s(const struct meters *meters)
{
    double poll_s = INFINITY;

    for (size_t i = 0; i < meters->piece_count; i++)
        poll_s = fmin(poll_s, meters->pieces[i].poll_s);
    return poll_s;
}

void meters_poll(struct meters *meters, double time_s)
{
    double next_time_s = time_s + meters_poll_s(meters);

    for (size_t i = 0; i < meters->piece_count; i++) {
        struct piece *piece = &meters->pieces[i];

        if (piece->tally.time_s + piece->poll_s < next_time_s)
            read_piece(meters, piece, time_s);
    }
}

size_t meters_count(const struct meters *meters)
{
    return meters->count;
}

size_t meters_count_without_channels(const struct meters *meters)
{
    return meters->count_without_channels;
}

struct jm_meter meters_get(const struct meters *meters, size_t index)
{
    return meters->list[index].row;
}

bool meters_is_spare(const struct meters *meters, size_t index)
{
    return meters->processors_measured
           && meters->list[index].shown->first->offer.estimate;
}
