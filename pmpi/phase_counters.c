#include "pmpi/phase_counters.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "pmpi/kernel.h"

/* The pause between two readings is this many times as long as a reading. */
#define PAUSE_FACTOR 600
/* Readings that were due during a long phase are saved up, for the boundaries
 * that come close together after it.
 */
#define SAVED_READINGS_MAX 16
/* A phase that had this share of the time between two readings counts as
 * measured, and any other as estimated.
 */
#define ALONE_SHARE 0.99

struct phase_counters_pending phase_counters_pending;

static struct counter {
    int fd;
    uint64_t id;
    struct jm_perf_reading last;
} list[JM_HANDSHAKE_COUNTERS_MAX];

static unsigned count;

/* The program may have closed the descriptor, and have its number for a file of
 * its own. No two events have the same id.
 */
static bool read_counter(const struct counter *counter,
                         struct jm_perf_reading *reading)
{
    uint64_t id = 0;

    return !kernel_is_sandboxed()
           && ioctl(counter->fd, PERF_EVENT_IOC_ID, &id) == 0
           && id == counter->id
           && read(counter->fd, reading, sizeof(*reading)) == sizeof(*reading);
}

void phase_counters_start(const struct join_counters *counters)
{
    count = counters->count;
    for (unsigned i = 0; i < count; i++) {
        list[i].fd = counters->fds[i];
        if (kernel_is_sandboxed()
            || ioctl(list[i].fd, PERF_EVENT_IOC_ID, &list[i].id) < 0
            || !read_counter(&list[i], &list[i].last))
            rank_segment->counter_qualities[i] = JM_QUALITY_MISSING;
    }
    rank_segment->header.counter_count = count;
    if (count == 0)
        phase_counters_pending.due_ticks = UINT64_MAX;
}

/* What it counted since the last time, scaled up if it was multiplexed. */
static double take_increase(struct counter *counter, uint32_t *quality)
{
    struct jm_perf_reading last = counter->last;
    struct jm_perf_reading now;
    uint64_t enabled_ns, running_ns;

    if (*quality == JM_QUALITY_MISSING || !read_counter(counter, &now)) {
        *quality = JM_QUALITY_MISSING;
        return 0;
    }
    enabled_ns = now.enabled_ns - last.enabled_ns;
    running_ns = now.running_ns - last.running_ns;
    if (running_ns < enabled_ns && *quality < JM_QUALITY_SCALED)
        *quality = JM_QUALITY_SCALED;
    /* Time in which it never ran is left to the next reading. */
    if (running_ns == 0) {
        if (enabled_ns > 0)
            *quality = JM_QUALITY_ESTIMATED;
        return 0;
    }
    counter->last = now;
    if (now.count < last.count)
        return 0;
    return (double)(now.count - last.count) * (double)enabled_ns
           / (double)running_ns;
}

static void share_out(const double *increases)
{
    struct phase_counters_pending *pending = &phase_counters_pending;
    double all_ticks = 0;

    for (unsigned i = 0; i < pending->phase_count; i++)
        all_ticks += (double)pending->ticks[pending->phases[i]];
    while (pending->phase_count > 0) {
        unsigned phase = pending->phases[--pending->phase_count];
        struct jm_segment_counts *counts = &rank_segment->counts[phase];
        double share = (double)pending->ticks[phase] / all_ticks;

        for (unsigned i = 0; i < count; i++)
            counts->values[i] += share * increases[i];
        counts->ticks += pending->ticks[phase];
        if (share < ALONE_SHARE)
            counts->shared_ticks += pending->ticks[phase];
        pending->ticks[phase] = 0;
    }
}

/* A reading during which the rank lost its CPU says nothing of the cost. */
static void plan_next(uint64_t now, uint64_t took_ticks)
{
    static uint64_t usual_ticks;
    uint64_t *due = &phase_counters_pending.due_ticks;
    uint64_t pause, saved;

    usual_ticks = usual_ticks && took_ticks > 4 * usual_ticks ? 4 * usual_ticks
                                                              : took_ticks;
    pause = PAUSE_FACTOR * (usual_ticks + 1);
    saved = rank_ticks_between(*due, now);
    if (saved > SAVED_READINGS_MAX * pause)
        saved = SAVED_READINGS_MAX * pause;
    *due = rank_ticks_between(saved, now + pause);
}

void phase_counters_read(void)
{
    double increases[JM_HANDSHAKE_COUNTERS_MAX];
    uint64_t start_ticks = rank_ticks();
    int saved_errno = errno;

    if (count == 0)
        return;
    for (unsigned i = 0; i < count; i++)
        increases[i] =
            take_increase(&list[i], &rank_segment->counter_qualities[i]);
    share_out(increases);
    plan_next(start_ticks, rank_add_overhead(start_ticks));
    errno = saved_errno;
}
