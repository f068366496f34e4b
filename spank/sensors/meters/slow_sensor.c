/* Reads the counters of a sensor that may block, in a thread of its own. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "spank/sensors/meters/meter_set.h"
#include "spank/sensors/reader.h"

/* While a request is younger than this, a gauge's last reading stands. */
#define ANSWER_MAX_S 10.0

struct answer {
    struct reading reading;
    int error;
    double time_s;
    unsigned long number; /* 0 before the first */
};

struct slow_counter {
    struct raw_counter *counter; /* not for the thread, which may outlive it */
    void *handle;
    struct answer answer; /* under the reader's lock */
    unsigned long taken_number;
};

struct slow_sensor {
    const struct sensor *sensor;
    struct reader *reader;
    double first_request_time_s;
    size_t count;
    struct slow_counter counters[];
};

static void read_all(struct reader *reader, const struct machine *machine,
                     void *context)
{
    struct slow_sensor *slow = context;

    for (size_t i = 0; i < slow->count; i++) {
        struct slow_counter *one = &slow->counters[i];
        struct answer answer = {.number = one->answer.number + 1};

        if (sensor_read(slow->sensor, machine, one->handle, !one->answer.error,
                        &answer.reading)
            < 0)
            answer.error = errno;
        answer.time_s = clock_now_s();
        reader_lock(reader);
        one->answer = answer;
        reader_unlock(reader);
    }
}

static void release(void *context)
{
    struct slow_sensor *slow = context;

    for (size_t i = 0; i < slow->count; i++)
        slow->sensor->close(slow->counters[i].handle);
    free(slow);
}

static bool is_read_by(const struct raw_counter *counter,
                       const struct sensor *sensor)
{
    return counter->sensor == sensor && counter->spec.handle;
}

struct slow_sensor *slow_sensor_start(struct meters *meters,
                                      const struct sensor *sensor)
{
    struct slow_sensor *slow;
    size_t count = 0;

    for (size_t i = 0; i < meters->counter_count; i++)
        count += is_read_by(&meters->counters[i], sensor);
    slow = count ? calloc(1, sizeof(*slow) + count * sizeof(slow->counters[0]))
                 : NULL;
    if (!slow)
        return NULL;
    slow->sensor = sensor;
    slow->first_request_time_s = NAN;
    for (size_t i = 0; i < meters->counter_count; i++)
        if (is_read_by(&meters->counters[i], sensor))
            slow->counters[slow->count++] = (struct slow_counter){
                .counter = &meters->counters[i],
                .handle = meters->counters[i].spec.handle};
    slow->reader = reader_start(meters->machine,
                                (struct reader_plan){read_all, release, slow});
    if (!slow->reader) {
        notes_add(meters->notes, JM_TOPIC_ENERGY,
                  "raise the limit on processes or on memory",
                  "cannot start the thread that reads %s: %s", sensor->name,
                  strerror(errno));
        free(slow);
        return NULL;
    }
    for (size_t i = 0; i < slow->count; i++)
        slow->counters[i].counter->slow = slow;
    return slow;
}

void slow_sensor_stop(struct slow_sensor *slow)
{
    reader_stop(slow->reader);
}

void slow_sensor_request(struct slow_sensor *slow, double time_s)
{
    /* The next answer would replace one that may be a counter's first. */
    slow_sensor_take(slow, time_s, false);
    if (isnan(slow->first_request_time_s))
        slow->first_request_time_s = time_s;
    reader_request(slow->reader, time_s);
}

void slow_sensor_wait(struct slow_sensor *slow, double until_time_s,
                      double patience_s)
{
    reader_wait(slow->reader, until_time_s, patience_s);
}

/* A gauge is integrated on the caller's clock, so that it covers the same time
 * as the other meters. Its first reading also stands for the wait for it.
 */
static void take_gauge(const struct slow_sensor *slow,
                       struct accumulator *accumulator, struct reading reading,
                       double time_s)
{
    if (!accumulator->started
        && time_s - slow->first_request_time_s <= ANSWER_MAX_S)
        accumulator_add(accumulator, slow->first_request_time_s, reading);
    accumulator_add(accumulator, time_s, reading);
}

void slow_sensor_take(struct slow_sensor *slow, double time_s, bool with_gauges)
{
    bool is_stuck = reader_busy_s(slow->reader, time_s) > ANSWER_MAX_S;

    for (size_t i = 0; i < slow->count; i++) {
        struct slow_counter *one = &slow->counters[i];
        struct accumulator *accumulator = &one->counter->accumulator;
        struct answer answer;
        bool is_new;

        if (accumulator->rules.gauge && !with_gauges)
            continue;
        reader_lock(slow->reader);
        answer = one->answer;
        reader_unlock(slow->reader);
        is_new = answer.number != one->taken_number;
        one->taken_number = answer.number;
        one->counter->error = answer.number == 0 || (is_stuck && !is_new)
                                  ? ETIMEDOUT
                                  : answer.error;
        if (one->counter->error)
            accumulator_miss(accumulator, time_s, one->counter->error);
        else if (accumulator->rules.gauge)
            take_gauge(slow, accumulator, answer.reading, time_s);
        else if (is_new)
            accumulator_add(accumulator, fmin(answer.time_s, time_s),
                            answer.reading);
    }
}
