#include "spank/sensors/counters.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_event(const struct event *event, struct counter_target target)
{
    struct perf_event_attr attr = event->attr;

    attr.size = sizeof(attr);
    attr.read_format =
        PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.inherit = target.pid >= 0;
    attr.disabled = target.from_exec;
    attr.enable_on_exec = target.from_exec;
    return (int)syscall(SYS_perf_event_open, &attr, target.pid, target.cpu, -1,
                        PERF_FLAG_FD_CLOEXEC);
}

static void note_refusal(const struct event *event, struct notes *notes)
{
    const char *cause = strerror(errno);
    const char *remedy = "check the event's name and the kernel's log";

    if (errno == EACCES || errno == EPERM) {
        cause = "the kernel does not let this user count it";
        remedy = "use srun --joulemark, or lower kernel.perf_event_paranoid";
    } else if (errno == ENOENT || errno == EOPNOTSUPP) {
        cause = "the kernel has no PMU that counts it";
        remedy = "in a virtual machine, have the host pass the PMU through";
    }
    (event->named_by_user ? notes_warn : notes_add)(
        notes, JM_TOPIC_COUNTERS, remedy, "the event \"%s\" is not counted: %s",
        event->name, cause);
}

void counters_open(struct counters *counters, const struct events *events,
                   struct counter_target target, struct notes *notes)
{
    *counters = (struct counters){
        .list = calloc(events->count + 1, sizeof(*counters->list)),
        .cpu = target.cpu,
    };
    for (size_t i = 0; counters->list && i < events->count; i++) {
        const struct event *event = &events->list[i];
        int fd = open_event(event, target);

        if (fd >= 0)
            counters->list[counters->count++] =
                (struct counter){.event = event, .fd = fd};
        else if (errno != ESRCH)
            note_refusal(event, notes);
    }
}

void counters_close(struct counters *counters)
{
    for (size_t i = 0; i < counters->count; i++)
        close(counters->list[i].fd);
    free(counters->list);
    *counters = (struct counters){0};
}

void counters_read(struct counters *counters)
{
    for (size_t i = 0; i < counters->count; i++) {
        struct counter *counter = &counters->list[i];
        const struct jm_perf_reading *last = &counter->last;
        struct jm_perf_reading now;

        /* An interval in which it never ran is left to the next one. */
        if (read(counter->fd, &now, sizeof(now)) != sizeof(now)
            || now.running_ns <= last->running_ns)
            continue;
        if (now.count >= last->count)
            counter->count += (double)(now.count - last->count)
                              * (double)(now.enabled_ns - last->enabled_ns)
                              / (double)(now.running_ns - last->running_ns);
        counter->last = now;
    }
}

static double value_of(const struct counter *counter)
{
    return counter->last.running_ns
               ? counter->count * counter->event->units_per_count
               : NAN;
}

size_t counters_rows(const struct counters *counters,
                     struct jm_counter rows[EVENTS_MAX])
{
    for (size_t i = 0; i < counters->count; i++) {
        const struct counter *counter = &counters->list[i];
        const struct jm_perf_reading *last = &counter->last;
        struct jm_counter *row = &rows[i];

        *row = (struct jm_counter){.cpu = counters->cpu,
                                   .quality = JM_QUALITY_MISSING,
                                   .value = value_of(counter)};
        snprintf(row->name, sizeof(row->name), "%s", counter->event->name);
        snprintf(row->unit, sizeof(row->unit), "%s", counter->event->unit);
        if (last->running_ns == 0)
            continue;
        row->coverage = (double)last->running_ns / (double)last->enabled_ns;
        row->quality = last->running_ns < last->enabled_ns
                           ? JM_QUALITY_SCALED
                           : JM_QUALITY_MEASURED;
    }
    return counters->count;
}

double counters_value(const struct counters *counters, const char *name)
{
    for (size_t i = 0; i < counters->count; i++)
        if (strcmp(counters->list[i].event->name, name) == 0)
            return value_of(&counters->list[i]);
    return NAN;
}
