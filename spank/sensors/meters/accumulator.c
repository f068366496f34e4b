#include "spank/sensors/meters/accumulator.h"

#include <errno.h>
#include <math.h>

#define POLL_MIN_S 0.02
/* The kernel's own guard for perf's RAPL counters loses a wrap above 200 W. */
#define POLL_MAX_S 10.0
#define GAUGE_POLL_S 0.25
/* Counters move in jumps, so one may be this far behind. */
#define LAG_S 2.0
/* A counter that does not move for longer than this is stuck. */
#define SILENCE_S 5.0
#define LONG_SILENCE_S 30.0 /* for traffic, and before the first move */
#define SILENCE_PER_REST 3
#define BUSY_BYTES_PER_S 1e8

double accumulator_poll_s(const struct accumulator *accumulator)
{
    const struct accumulator_rules *rules = &accumulator->rules;
    double wrap_s =
        (double)rules->range * rules->units_per_count / rules->max_units_per_s;

    if (rules->gauge)
        return GAUGE_POLL_S;
    return rules->range ? fmin(fmax(wrap_s / 2, POLL_MIN_S), POLL_MAX_S)
                        : POLL_MAX_S;
}

static void record_fault(struct accumulator *accumulator, enum fault fault)
{
    if (fault > accumulator->past_fault)
        accumulator->past_fault = fault;
}

static double rest_s(const struct accumulator *accumulator)
{
    return accumulator->last_time_s - accumulator->moved_time_s;
}

/* Addresses are interleaved, so a busy channel does not stop alone. */
static bool stopped_alone(const struct accumulator *accumulator)
{
    return accumulator->total
               > BUSY_BYTES_PER_S * accumulator_proven_s(accumulator)
           && accumulator->peer_moved_time_s
                  > accumulator->moved_time_s + SILENCE_S;
}

static bool is_stuck(const struct accumulator *accumulator)
{
    double limit_s = accumulator->rules.may_rest && !stopped_alone(accumulator)
                         ? LONG_SILENCE_S
                         : SILENCE_S;

    /* A gauge that may rest, such as a GPU's activity, really reads zero. */
    if (accumulator->rules.gauge && accumulator->rules.may_rest)
        return false;
    return accumulator->total > 0
           && rest_s(accumulator) > fmax(
                  limit_s, SILENCE_PER_REST * accumulator->longest_rest_s);
}

static bool is_possible(const struct accumulator_rules *rules, uint64_t count)
{
    if (rules->gauge)
        return (double)count * rules->units_per_count <= rules->max_units_per_s;
    return count <= (rules->range ? rules->range : INT64_MAX);
}

/* The units between two readings; infinite if no real source could do that. */
static double growth(const struct accumulator_rules *rules, struct reading from,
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
static void restart(struct accumulator *accumulator, double time_s,
                    struct reading reading)
{
    accumulator->started = true;
    accumulator->last = reading;
    accumulator->last_time_s = accumulator->moved_time_s = time_s;
}

static double mean_rate(const struct accumulator *accumulator)
{
    double proven_s = accumulator_proven_s(accumulator);

    return proven_s >= LAG_S ? accumulator->total / proven_s : 0;
}

/* A counter that was only late catches up. One that was stuck does not. */
static bool was_stuck(const struct accumulator *accumulator, double rested_s,
                      double units)
{
    if (accumulator->total == 0)
        return rest_s(accumulator) > LONG_SILENCE_S;
    return is_stuck(accumulator)
           && units < mean_rate(accumulator) * rested_s / 2;
}

static void end_rest(struct accumulator *accumulator, double time_s,
                     double units)
{
    double rested_s = time_s - accumulator->moved_time_s;

    if (!accumulator->rules.may_rest
        && was_stuck(accumulator, rested_s, units)) {
        record_fault(accumulator, FAULT_STUCK);
        accumulator->covered_s -= rest_s(accumulator);
    } else if (accumulator->total > 0) {
        accumulator->longest_rest_s =
            fmax(accumulator->longest_rest_s, rested_s);
    }
    accumulator->moved_time_s = time_s;
}

static void add_growth(struct accumulator *accumulator, double time_s,
                       struct reading reading, double units)
{
    if (units > 0)
        end_rest(accumulator, time_s, units);
    accumulator->scaled |= reading.running_ns - accumulator->last.running_ns
                           < reading.enabled_ns - accumulator->last.enabled_ns;
    accumulator->total += units;
    accumulator->covered_s += time_s - accumulator->last_time_s;
    accumulator->last = reading;
    accumulator->last_time_s = time_s;
}

static void add_rate(struct accumulator *accumulator, double time_s,
                     struct reading reading, bool after_gap)
{
    double elapsed_s = time_s - accumulator->last_time_s;
    double mean_count =
        accumulator->rules.keeps_peaks
            ? (double)reading.count
            : ((double)accumulator->last.count + (double)reading.count) / 2;

    if (after_gap && elapsed_s > SILENCE_S) {
        record_fault(accumulator, FAULT_VANISHED);
        restart(accumulator, time_s, reading);
        return;
    }
    add_growth(accumulator, time_s, reading,
               mean_count * accumulator->rules.units_per_count * elapsed_s);
}

static bool may_have_wrapped_unseen(const struct accumulator *accumulator,
                                    double time_s)
{
    return accumulator->rules.range
           && mean_rate(accumulator) * (time_s - accumulator->last_time_s)
                  > (double)accumulator->rules.range
                        * accumulator->rules.units_per_count;
}

/* A reading that does not follow from the last one may be a glitch, or the
 * counter may have been reset. It is kept as a suspect until the next reading,
 * which follows from the last good one after a glitch, and from the suspect
 * after a reset.
 */
static void add_count(struct accumulator *accumulator, double time_s,
                      struct reading reading)
{
    const struct accumulator_rules *rules = &accumulator->rules;
    double units = growth(rules, accumulator->last, reading,
                          time_s - accumulator->moved_time_s);

    if (accumulator->has_suspect) {
        double since_suspect = growth(rules, accumulator->suspect, reading,
                                      time_s - accumulator->suspect_time_s);

        if (since_suspect < units) {
            restart(accumulator, accumulator->suspect_time_s,
                    accumulator->suspect);
            units = since_suspect;
        }
    }
    accumulator->has_suspect = isinf(units);
    if (accumulator->has_suspect) {
        record_fault(accumulator, reading.count < accumulator->last.count
                                      ? FAULT_BACKWARDS
                                      : FAULT_IMPOSSIBLE);
        accumulator->suspect = reading;
        accumulator->suspect_time_s = time_s;
    } else if (may_have_wrapped_unseen(accumulator, time_s)) {
        record_fault(accumulator, FAULT_UNREAD);
        restart(accumulator, time_s, reading);
    } else {
        add_growth(accumulator, time_s, reading, units);
    }
}

void accumulator_add(struct accumulator *accumulator, double time_s,
                     struct reading reading)
{
    bool after_gap = accumulator->time_s > accumulator->last_time_s;

    accumulator->time_s = time_s;
    accumulator->passing_fault = FAULT_NONE;
    if (!is_possible(&accumulator->rules, reading.count)) {
        record_fault(accumulator, FAULT_IMPOSSIBLE);
    } else if (!accumulator->started) {
        restart(accumulator, time_s, reading);
    } else if (accumulator->rules.gauge) {
        add_rate(accumulator, time_s, reading, after_gap);
    } else if (reading.running_ns != accumulator->last.running_ns
               || reading.enabled_ns == accumulator->last.enabled_ns) {
        add_count(accumulator, time_s, reading);
    } else if (accumulator->covered_s == 0
               || time_s - accumulator->last_time_s > LAG_S) {
        /* The event had no turn on a counter. Its next turn covers this time.
         */
        accumulator->passing_fault = FAULT_UNSCHEDULED;
    }
}

void accumulator_miss(struct accumulator *accumulator, double time_s, int error)
{
    accumulator->time_s = time_s;
    if (error == ETIMEDOUT)
        accumulator->passing_fault = FAULT_SLOW;
    /* EINVAL is a file without a number, as while it is rewritten. */
    else if (error != EINVAL || time_s - accumulator->last_time_s > LAG_S)
        accumulator->passing_fault = FAULT_VANISHED;
}

double accumulator_measured_s(const struct accumulator *accumulator)
{
    return is_stuck(accumulator) ? accumulator_proven_s(accumulator)
                                 : accumulator->covered_s;
}

double accumulator_proven_s(const struct accumulator *accumulator)
{
    return accumulator->covered_s - rest_s(accumulator);
}

enum fault accumulator_fault(const struct accumulator *accumulator)
{
    if (accumulator->passing_fault > accumulator->past_fault)
        return accumulator->passing_fault;
    if (accumulator->past_fault)
        return accumulator->past_fault;
    return is_stuck(accumulator) ? FAULT_STUCK : FAULT_NONE;
}
