/* Turns the readings of one counter or gauge into a total, and leaves out the
 * readings that cannot be true.
 */
#ifndef SPANK_SENSORS_METERS_ACCUMULATOR_H
#define SPANK_SENSORS_METERS_ACCUMULATOR_H

#include <stdbool.h>
#include <stdint.h>

struct reading {
    uint64_t count;
    /* Of a perf event, which may take turns on a counter; else both 0. */
    uint64_t enabled_ns;
    uint64_t running_ns;
};

/* If a counter has several faults, the later one in this list is reported. */
enum fault {
    FAULT_NONE,
    FAULT_SILENT,      /* it has never moved */
    FAULT_STUCK,       /* it moved, and then stood still */
    FAULT_UNSCHEDULED, /* the kernel gives it no turn on a counter */
    FAULT_UNREAD,      /* it may have wrapped unseen */
    FAULT_SLOW,        /* its driver has not answered */
    FAULT_VANISHED,
    FAULT_BACKWARDS,
    FAULT_IMPOSSIBLE,
    FAULT_TOO_SMALL, /* less than its parts, which only its meter can see */
    FAULT_AVERAGED,  /* over more than the time so far; likewise */
    FAULT_COUNT,
};

struct accumulator_rules {
    double units_per_count; /* of a gauge, units per second */
    double max_units_per_s; /* no real source is faster */
    uint64_t range;         /* the count at which it wraps; 0 if unknown */
    bool gauge;             /* it reads a rate, which is integrated */
    bool keeps_peaks; /* a gauge's reading is not averaged with the last */
    bool may_rest;    /* as traffic may, and energy may not */
};

/* Starts zeroed, but for its rules. */
struct accumulator {
    struct accumulator_rules rules;
    double total;
    bool scaled;
    /* For the caller to set: when another channel of its socket last moved. */
    double peer_moved_time_s;

    double covered_s;
    double time_s;       /* of the latest attempt to read */
    double last_time_s;  /* of `last` */
    double moved_time_s; /* when the total last grew, or a gap ended */
    double longest_rest_s;
    double suspect_time_s;
    struct reading last;    /* the latest that was accepted */
    struct reading suspect; /* a later one that did not follow from it */
    bool started;
    bool has_suspect;
    enum fault past_fault;    /* the worst so far */
    enum fault passing_fault; /* ends with the next good reading */
};

/* How far apart readings may be, so that no wrap goes unseen. */
double accumulator_poll_s(const struct accumulator *accumulator);

void accumulator_add(struct accumulator *accumulator, double time_s,
                     struct reading reading);

/* Tells of a reading that failed with this errno. */
void accumulator_miss(struct accumulator *accumulator, double time_s,
                      int error);

/* The time that the total covers. */
double accumulator_measured_s(const struct accumulator *accumulator);

/* The same, up to when the total last grew. */
double accumulator_proven_s(const struct accumulator *accumulator);

enum fault accumulator_fault(const struct accumulator *accumulator);

#endif
