#include "spank/sensors/statistics/statistics.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "spank/sensors/reader.h"

#define STUCK_S 5.0

struct slot {
    struct scan scan;             /* the thread's own */
    struct scan_result published; /* under the reader's lock */
    struct scan_result taken;     /* the caller's own */
};

struct statistics {
    struct notes *notes;
    struct reader *reader;   /* NULL if it could not start */
    _Atomic size_t scanning; /* the slot that a busy thread is at */
    size_t slot_count;
    struct slot slots[];
};

static void release(void *context)
{
    struct statistics *statistics = context;

    for (size_t i = 0; i < statistics->slot_count; i++)
        scan_release(&statistics->slots[i].scan);
    free(statistics);
}

static void scan_all(struct reader *reader, const struct machine *machine,
                     void *context)
{
    struct statistics *statistics = context;

    for (size_t i = 0; i < statistics->slot_count; i++) {
        struct slot *slot = &statistics->slots[i];

        statistics->scanning = i;
        scan_run(&slot->scan, machine, clock_now_s());
        reader_lock(reader);
        slot->published = slot->scan.result;
        reader_unlock(reader);
    }
}

struct statistics *statistics_open(const struct machine *machine,
                                   const struct scan_sensor *const *sensors,
                                   size_t sensor_count, struct notes *notes)
{
    struct statistics *statistics =
        calloc(1, sizeof(*statistics) + sensor_count * sizeof(struct slot));

    if (!statistics)
        return NULL;
    statistics->notes = notes;
    statistics->slot_count = sensor_count;
    for (size_t i = 0; i < sensor_count; i++) {
        struct slot *slot = &statistics->slots[i];

        scan_init(&slot->scan, sensors[i]);
        slot->published = slot->taken = slot->scan.result;
    }
    statistics->reader = reader_start(
        machine, (struct reader_plan){scan_all, release, statistics});
    if (!statistics->reader)
        notes_add(notes, JM_TOPIC_STATISTICS,
                  "raise the limit on processes or on memory",
                  "cannot start the thread that reads network and file-system "
                  "traffic: %s",
                  strerror(errno));
    return statistics;
}

void statistics_close(struct statistics *statistics)
{
    if (statistics && statistics->reader)
        reader_stop(statistics->reader);
    else if (statistics)
        release(statistics);
}

void statistics_request(struct statistics *statistics, double time_s)
{
    if (statistics->reader)
        reader_request(statistics->reader, time_s);
}

void statistics_refresh(struct statistics *statistics, double time_s,
                        double until_time_s, double patience_s)
{
    if (!statistics->reader)
        return;
    /* A scan that is under way began too early. */
    reader_wait(statistics->reader, until_time_s, patience_s);
    reader_request(statistics->reader, time_s);
    reader_wait(statistics->reader, until_time_s, patience_s);
}

/* A note is taken back once its cause has passed. */
static void take_result(struct notes *notes, struct slot *slot)
{
    const struct jm_note *note = &slot->published.note;

    if (strcmp(note->cause, slot->taken.note.cause) != 0) {
        notes_remove(notes, slot->taken.note.cause);
        if (*note->cause)
            notes_add(notes, JM_TOPIC_STATISTICS, note->remedy, "%s",
                      note->cause);
    }
    slot->taken = slot->published;
}

void statistics_read(struct statistics *statistics, double time_s)
{
    if (!statistics->reader)
        return;
    if (reader_busy_s(statistics->reader, time_s) > STUCK_S) {
        const struct slot *slot = &statistics->slots[statistics->scanning];

        notes_add(statistics->notes, JM_TOPIC_STATISTICS,
                  "the node's traffic may be incomplete; check the driver in "
                  "dmesg",
                  "reading the %s statistics took over %g s",
                  jm_domain_names[slot->scan.sensor->domain], STUCK_S);
    }
    reader_lock(statistics->reader);
    for (size_t i = 0; i < statistics->slot_count; i++)
        take_result(statistics->notes, &statistics->slots[i]);
    reader_unlock(statistics->reader);
}

size_t statistics_count(const struct statistics *statistics)
{
    size_t count = 0;

    for (size_t i = 0; i < statistics->slot_count; i++)
        count += statistics->slots[i].scan.sensor->kind_count;
    return count;
}

/* Makes `index` that of the meter within its slot. */
static const struct slot *find_slot(const struct statistics *statistics,
                                    size_t *index)
{
    const struct slot *slot = statistics->slots;

    for (; *index >= slot->scan.sensor->kind_count; slot++)
        *index -= slot->scan.sensor->kind_count;
    return slot;
}

struct jm_meter statistics_get(const struct statistics *statistics,
                               size_t index)
{
    const struct slot *slot = find_slot(statistics, &index);

    return slot->taken.meters[index];
}

bool statistics_has(const struct statistics *statistics, size_t index)
{
    return find_slot(statistics, &index)->taken.has_devices;
}
