#include "spank/sensors/meters/tally.h"

#include <errno.h>
#include <math.h>

#define POLL_MIN_S 0.02
/* The kernel's own guard for perf's RAPL counters loses a wrap above 200 W. */
#define POLL_MAX_S 10.0
#define GAUGE_POLL_S 0.25
/* Counters move in jumps, so one may be this far behind. */
#define LAG_S 2.0
/* Without news for longer than this, something is wrong. */
#define SILENCE_S 5.0
#define LONG_SILENCE_S 30.0 /* for traffic, and before the first move */
#define SILENCE_PER_REST 3
#define BUSY_BYTES_PER_S 1e8

double tally_poll_s(const struct tally *tally)
{
    const struct tally_rules *rules = &tally->rules;
    double wrap_s =
        (double)rules->range * rules->units_per_count / rules->max_units_per_s;

    if (rules->gauge)
        return GAUGE_POLL_S;
    return rules->range ? fmin(fmax(wrap_s / 2, POLL_MIN_S), POLL_MAX_S)
                        : POLL_MAX_S;
}

static void record_fault(struct tally *tally, enum fault fault)
{
    if (fault > tally->past_fault)
        tally->past_fault = fault;
}

static double rest_s(const struct tally *tally)
{
    return tally->last_time_s - tally->moved_time_s;
}

/* Addresses are interleaved, so a busy channel does not stop alone. */
static bool stopped_alone(const struct tally *tally)
{
    return tally->total > BUSY_BYTES_PER_S * tally_proven_s(tally)
           && tally->peer_moved_time_s > tally->moved_time_s + SILENCE_S;
}

static bool is_stuck(const struct tally *tally)
{
    double limit_s = tally->rules.may_rest && !stopped_alone(tally)
                         ? LONG_SILENCE_S
                         : SILENCE_S;

    return tally->total > 0
           && rest_s(tally)
                  > fmax(limit_s, SILENCE_PER_REST * tally->longest_rest_s);
}

static bool is_possible(const struct tally_rules *rules, uint64_t count)
{
    if (rules->gauge)
        return (double)count * rules->units_per_count <= rules->max_units_per_s;
    return count <= (rules->range ? rules->range : INT64_MAX);
}

/* The units between two readings; infinite if no real source could do that. */
static double growth(const struct tally_rules *rules, struct reading from,
                     struct reading to, double elapsed_s)
{
    uint64_t counts = to.count - from.count;
    double units;

    if (to.count < from.count && !rules->range)
        return INFINITY;
    if (to.count < from.count)
        counts += rules->range;
    units = (double)counts * rules->units_per_count;
    if (to.running_ns > from.running_ns && to.enabled_ns > from.enabled_ns)
        units *= (double)(to.enabled_ns - from.enabled_ns)
                 / (double)(to.running_ns - from.running_ns);
    return units <= rules->max_units_per_s * (elapsed_s + LAG_S) ? units
                                                                 : INFINITY;
}

/* Begins anew at a reading, leaving out the time before it. */
static void restart(struct tally *tally, double time_s, struct reading reading)
{
    tally->started = true;
    tally->last = reading;
    tally->last_time_s = tally->moved_time_s = time_s;
}

static double mean_rate(const struct tally *tally)
{
    double proven_s = tally_proven_s(tally);

    return proven_s >= LAG_S ? tally->total / proven_s : 0;
}

/* A counter that was only late catches up. One that was stuck does not. */
static bool was_stuck(const struct tally *tally, double rested_s, double units)
{
    if (tally->total == 0)
        return rest_s(tally) > LONG_SILENCE_S;
    return is_stuck(tally) && units < mean_rate(tally) * rested_s / 2;
}

static void end_rest(struct tally *tally, double time_s, double units)
{
    double rested_s = time_s - tally->moved_time_s;

    if (!tally->rules.may_rest && was_stuck(tally, rested_s, units)) {
        record_fault(tally, FAULT_STUCK);
        tally->covered_s -= rest_s(tally);
    } else if (tally->total > 0) {
        tally->longest_rest_s = fmax(tally->longest_rest_s, rested_s);
    }
    tally->moved_time_s = time_s;
}

static void believe(struct tally *tally, double time_s, struct reading reading,
                    double units)
{
    if (units > 0)
        end_rest(tally, time_s, units);
    tally->scaled |= reading.running_ns - tally->last.running_ns
                     < reading.enabled_ns - tally->last.enabled_ns;
    tally->total += units;
    tally->covered_s += time_s - tally->last_time_s;
    tally->last = reading;
    tally->last_time_s = time_s;
}

static void add_rate(struct tally *tally, double time_s, struct reading reading,
                     bool after_gap)
{
    double elapsed_s = time_s - tally->last_time_s;
    double mean_count = ((double)tally->last.count + (double)reading.count) / 2;

    if (after_gap && elapsed_s > SILENCE_S) {
        record_fault(tally, FAULT_VANISHED);
        restart(tally, time_s, reading);
        return;
    }
    believe(tally, time_s, reading,
            mean_count * tally->rules.units_per_count * elapsed_s);
}

static bool may_have_wrapped_unseen(const struct tally *tally, double time_s)
{
    return tally->rules.range
           && mean_rate(tally) * (time_s - tally->last_time_s)
                  > (double)tally->rules.range * tally->rules.units_per_count;
}

/* One odd reading may be a glitch or a new origin. The next one tells which. */
static void add_count(struct tally *tally, double time_s,
                      struct reading reading)
{
    const struct tally_rules *rules = &tally->rules;
    double units =
        growth(rules, tally->last, reading, time_s - tally->moved_time_s);

    if (tally->has_suspect) {
        double since_suspect = growth(rules, tally->suspect, reading,
                                      time_s - tally->suspect_time_s);

        if (since_suspect < units) {
            restart(tally, tally->suspect_time_s, tally->suspect);
            units = since_suspect;
        }
    }
    tally->has_suspect = isinf(units);
    if (tally->has_suspect) {
        record_fault(tally, reading.count < tally->last.count
                                ? FAULT_BACKWARDS
                                : FAULT_IMPOSSIBLE);
        tally->suspect = reading;
        tally->suspect_time_s = time_s;
    } else if (may_have_wrapped_unseen(tally, time_s)) {
        record_fault(tally, FAULT_UNREAD);
        restart(tally, time_s, reading);
    } else {
        believe(tally, time_s, reading, units);
    }
}

void tally_add(struct tally *tally, double time_s, struct reading reading)
{
    bool after_gap = tally->time_s > tally->last_time_s;

    tally->time_s = time_s;
    tally->passing_fault = FAULT_NONE;
    if (!is_possible(&tally->rules, reading.count)) {
        record_fault(tally, FAULT_IMPOSSIBLE);
    } else if (!tally->started) {
        restart(tally, time_s, reading);
    } else if (tally->rules.gauge) {
        add_rate(tally, time_s, reading, after_gap);
    } else if (reading.running_ns != tally->last.running_ns
               || reading.enabled_ns == tally->last.enabled_ns) {
        add_count(tally, time_s, reading);
    } else if (tally->covered_s == 0 || time_s - tally->last_time_s > LAG_S) {
        /* An interval without a turn is left to the next one that has one. */
        tally->passing_fault = FAULT_UNSCHEDULED;
    }
}

void tally_miss(struct tally *tally, double time_s, int error)
{
    tally->time_s = time_s;
    /* EINVAL is a file without a number, as while it is rewritten. */
    if (error != EINVAL || time_s - tally->last_time_s > LAG_S)
        tally->passing_fault = FAULT_VANISHED;
}

double tally_measured_s(const struct tally *tally)
{
    return is_stuck(tally) ? tally_proven_s(tally) : tally->covered_s;
}

double tally_proven_s(const struct tally *tally)
{
    return tally->covered_s - rest_s(tally);
}

enum fault tally_fault(const struct tally *tally)
{
    if (tally->passing_fault > tally->past_fault)
        return tally->passing_fault;
    if (tally->past_fault)
        return tally->past_fault;
    return is_stuck(tally) ? FAULT_STUCK : FAULT_NONE;
}
