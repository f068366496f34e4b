#include "spank/sensors/statistics/statistics.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"

#define WAIT_NS 50000000L
#define NS_PER_S 1000000000L
#define STUCK_S 5.0

struct slot {
    struct scan scan;             /* the thread's own */
    struct scan_result published; /* under the lock */
    struct scan_result taken;     /* the caller's own */
};

struct statistics {
    struct machine
        machine; /* a copy, since a stuck thread outlives the caller */
    struct notes *notes;
    bool has_thread;
    pthread_t thread;
    double request_time_s;

    pthread_mutex_t lock; /* for the fields below */
    pthread_cond_t changed;
    bool is_busy; /* from a request until its scans have ended */
    bool was_late;
    bool is_closed;
    bool is_abandoned; /* so the thread frees it */
    size_t scanning;   /* the slot that a busy thread is at */

    size_t slot_count;
    struct slot slots[];
};

static void release(struct statistics *statistics)
{
    for (size_t i = 0; i < statistics->slot_count; i++)
        scan_release(&statistics->slots[i].scan);
    pthread_cond_destroy(&statistics->changed);
    pthread_mutex_destroy(&statistics->lock);
    free(statistics);
}

/* A process keeps its files until its last thread has ended. If a driver held
 * this thread for ever, the collector's lock and sockets would stay open after
 * its exit. So the thread takes a table of descriptors of its own, and keeps
 * only the sysroot in it.
 */
static void drop_descriptors(struct machine *machine)
{
    if (unshare(CLONE_FILES) < 0 || dup2(machine->root_fd, 0) < 0)
        return;
    machine->root_fd = 0;
    files_close_from(1);
}

/* Is called with the lock, which it gives up during each scan. */
static void scan_all(struct statistics *statistics)
{
    double start_time_s = clock_now_s();

    for (size_t i = 0; i < statistics->slot_count && !statistics->is_closed;
         i++) {
        struct slot *slot = &statistics->slots[i];

        statistics->scanning = i;
        pthread_mutex_unlock(&statistics->lock);
        scan_run(&slot->scan, &statistics->machine, clock_now_s());
        pthread_mutex_lock(&statistics->lock);
        slot->published = slot->scan.result;
    }
    statistics->was_late = (clock_now_s() - start_time_s) * NS_PER_S > WAIT_NS;
    statistics->is_busy = false;
    pthread_cond_broadcast(&statistics->changed);
}

static void *run_thread(void *context)
{
    struct statistics *statistics = context;
    bool is_abandoned;

    drop_descriptors(&statistics->machine);
    pthread_mutex_lock(&statistics->lock);
    while (!statistics->is_closed) {
        if (statistics->is_busy)
            scan_all(statistics);
        else
            pthread_cond_wait(&statistics->changed, &statistics->lock);
    }
    is_abandoned = statistics->is_abandoned;
    pthread_mutex_unlock(&statistics->lock);
    if (is_abandoned)
        release(statistics);
    return NULL;
}

/* The collector reads signals from a descriptor, so no thread may take one. */
static void start_thread(struct statistics *statistics)
{
    sigset_t all, saved;
    int error;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    error = pthread_create(&statistics->thread, NULL, run_thread, statistics);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    statistics->has_thread = error == 0;
    if (error)
        notes_add(statistics->notes, JM_TOPIC_STATISTICS,
                  "raise the limit on processes or on memory",
                  "cannot start the thread that reads network and file-system "
                  "traffic: %s",
                  strerror(error));
}

struct statistics *statistics_open(const struct machine *machine,
                                   const struct scan_sensor *const *sensors,
                                   size_t sensor_count, struct notes *notes)
{
    struct statistics *statistics =
        calloc(1, sizeof(*statistics) + sensor_count * sizeof(struct slot));
    pthread_condattr_t monotonic;

    if (!statistics)
        return NULL;
    statistics->machine = *machine;
    statistics->notes = notes;
    statistics->slot_count = sensor_count;
    for (size_t i = 0; i < sensor_count; i++) {
        struct slot *slot = &statistics->slots[i];

        scan_init(&slot->scan, sensors[i]);
        slot->published = slot->taken = slot->scan.result;
    }
    pthread_mutex_init(&statistics->lock, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&statistics->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    start_thread(statistics);
    return statistics;
}

void statistics_close(struct statistics *statistics)
{
    bool is_abandoned;

    if (!statistics)
        return;
    pthread_mutex_lock(&statistics->lock);
    statistics->is_closed = true;
    statistics->is_abandoned = is_abandoned = statistics->is_busy;
    if (is_abandoned)
        pthread_detach(statistics->thread);
    pthread_cond_broadcast(&statistics->changed);
    pthread_mutex_unlock(&statistics->lock);
    if (is_abandoned)
        return;
    if (statistics->has_thread)
        pthread_join(statistics->thread, NULL);
    release(statistics);
}

static void request_scans(struct statistics *statistics, double time_s)
{
    struct timespec limit;
    int error = 0;

    statistics->request_time_s = time_s;
    statistics->is_busy = true;
    statistics->scanning = 0;
    pthread_cond_broadcast(&statistics->changed);
    if (statistics->was_late)
        return;
    clock_gettime(CLOCK_MONOTONIC, &limit);
    limit.tv_sec += (limit.tv_nsec + WAIT_NS) / NS_PER_S;
    limit.tv_nsec = (limit.tv_nsec + WAIT_NS) % NS_PER_S;
    while (statistics->is_busy && !error)
        error = pthread_cond_timedwait(&statistics->changed, &statistics->lock,
                                       &limit);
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
    if (!statistics->has_thread)
        return;
    pthread_mutex_lock(&statistics->lock);
    if (!statistics->is_busy) {
        request_scans(statistics, time_s);
    } else if (time_s - statistics->request_time_s > STUCK_S) {
        const struct slot *slot = &statistics->slots[statistics->scanning];

        notes_add(statistics->notes, JM_TOPIC_STATISTICS,
                  "the node's traffic may be incomplete; check the driver in "
                  "dmesg",
                  "reading the %s statistics took over %g s",
                  jm_domain_names[slot->scan.sensor->domain], STUCK_S);
    }
    for (size_t i = 0; i < statistics->slot_count; i++)
        take_result(statistics->notes, &statistics->slots[i]);
    pthread_mutex_unlock(&statistics->lock);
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
