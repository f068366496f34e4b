/* The inside of struct meters: pieces add up to feeds, and each meter shows one
 * of its feeds.
 */
#ifndef SPANK_SENSORS_METERS_METER_SET_H
#define SPANK_SENSORS_METERS_METER_SET_H

#include "spank/sensors/meters/meters.h"
#include "spank/sensors/meters/sensor.h"

/* One counter or gauge. */
struct piece {
    const struct sensor *sensor;
    unsigned rank; /* the lowest is preferred */
    struct meter_offer offer;
    struct tally tally;
    double poll_s;
    struct feed *feed;
    struct feed *socket_feed; /* of a channel; else NULL */
};

struct feed_sum {
    double total;
    double measured_s; /* the least of its pieces' */
    double proven_s;   /* likewise */
    bool scaled;
    enum fault fault;
};

/* What one source says of one meter. */
struct feed {
    const struct piece *first; /* the others are like it */
    struct meter *meter;
    struct feed_sum sum;
    double total; /* as of when all its pieces were last read */
    double measured_s;
    double proven_total; /* as of when all its pieces last moved */
    double proven_s;
    double moved_time_s; /* when any of its pieces last did */
};

struct meter {
    struct jm_meter row;
    const struct feed *preferred;
    const struct feed *shown;
};

enum {
    TOPIC_ENERGY,
    TOPIC_BANDWIDTH,
    TOPIC_COUNT
};

struct meters {
    const struct machine *machine;
    struct notes *notes;
    size_t opening; /* the index of the sensor */
    struct jm_note excuses[NEED_COUNT];
    struct jm_note fault_notes[TOPIC_COUNT][FAULT_COUNT];
    struct piece *pieces;
    size_t piece_count;
    struct feed *feeds; /* a meter's are in order of preference */
    size_t feed_count;
    struct meter *list;
    size_t count;
    size_t count_without_channels;
    unsigned long read_count;
    bool processors_measured;
};

/* Groups the pieces into feeds and meters. Fails if memory ran out. */
int meter_feeds_build(struct meters *meters);

/* Brings the meters' rows up to date with the tallies. */
void meter_feeds_update(struct meters *meters);

/* Whether it is the energy of the node or of a package. */
bool meter_covers_processors(const struct meter_offer *offer);

void meter_notes_add_missing(struct meters *meters);
void meter_notes_update_faults(struct meters *meters);

#endif
