#include "spank/sensors/reader.h"

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/files.h"

#define ROOT_FD (STDERR_FILENO + 1)

struct reader {
    struct machine machine; /* a copy: a stuck thread outlives the caller */
    struct reader_plan plan;
    double request_time_s; /* on the caller's clock */

    pthread_mutex_t lock; /* for the fields below */
    pthread_cond_t changed;
    bool is_busy; /* from a request until its answer */
    bool is_stopped;
    double busy_time_s;
    double last_duration_s;
};

static void destroy(struct reader *reader)
{
    pthread_cond_destroy(&reader->changed);
    pthread_mutex_destroy(&reader->lock);
    free(reader);
}

/* A process keeps its files until its last thread has ended. If a driver held
 * this thread for ever, the collector's lock and sockets would stay open after
 * its exit. So the thread takes a table of descriptors of its own, and keeps
 * only the sysroot in it.
 */
static void drop_descriptors(struct machine *machine)
{
    int null_fd;

    if (unshare(CLONE_FILES) < 0 || dup2(machine->root_fd, ROOT_FD) < 0)
        return;
    machine->root_fd = ROOT_FD;
    fcntl(ROOT_FD, F_SETFD, FD_CLOEXEC);
    /* A vendor's library may print. */
    null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null_fd, fd);
    files_close_from(ROOT_FD + 1);
}

static void *run_thread(void *context)
{
    struct reader *reader = context;

    drop_descriptors(&reader->machine);
    pthread_mutex_lock(&reader->lock);
    while (!reader->is_stopped) {
        if (!reader->is_busy) {
            pthread_cond_wait(&reader->changed, &reader->lock);
            continue;
        }
        pthread_mutex_unlock(&reader->lock);
        reader->plan.read(reader, &reader->machine, reader->plan.context);
        pthread_mutex_lock(&reader->lock);
        reader->last_duration_s = clock_now_s() - reader->busy_time_s;
        reader->is_busy = false;
        pthread_cond_broadcast(&reader->changed);
    }
    pthread_mutex_unlock(&reader->lock);
    reader->plan.release(reader->plan.context);
    destroy(reader);
    return NULL;
}

struct reader *reader_start(const struct machine *machine,
                            struct reader_plan plan)
{
    struct reader *reader = calloc(1, sizeof(*reader));
    pthread_condattr_t monotonic;
    sigset_t all, saved;
    pthread_t thread;
    int error;

    if (!reader)
        return NULL;
    reader->machine = *machine;
    reader->plan = plan;
    pthread_mutex_init(&reader->lock, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&reader->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    /* The collector reads signals from a descriptor, so no thread takes one. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    error = pthread_create(&thread, NULL, run_thread, reader);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    if (error) {
        destroy(reader);
        errno = error;
        return NULL;
    }
    pthread_detach(thread);
    return reader;
}

void reader_stop(struct reader *reader)
{
    pthread_mutex_lock(&reader->lock);
    reader->is_stopped = true;
    pthread_cond_broadcast(&reader->changed);
    pthread_mutex_unlock(&reader->lock);
}

void reader_request(struct reader *reader, double time_s)
{
    pthread_mutex_lock(&reader->lock);
    if (!reader->is_busy) {
        reader->is_busy = true;
        reader->request_time_s = time_s;
        reader->busy_time_s = clock_now_s();
        pthread_cond_broadcast(&reader->changed);
    }
    pthread_mutex_unlock(&reader->lock);
}

double reader_busy_s(struct reader *reader, double time_s)
{
    bool is_busy;

    pthread_mutex_lock(&reader->lock);
    is_busy = reader->is_busy;
    pthread_mutex_unlock(&reader->lock);
    return is_busy ? time_s - reader->request_time_s : 0;
}

static struct timespec monotonic_time_after(double delay_s)
{
    struct timespec time;
    double whole_s;

    clock_gettime(CLOCK_MONOTONIC, &time);
    time.tv_nsec =
        (long)(1e9 * modf((double)time.tv_nsec * 1e-9 + delay_s, &whole_s));
    time.tv_sec += (time_t)whole_s;
    return time;
}

void reader_wait(struct reader *reader, double until_time_s, double patience_s)
{
    double now_s = clock_now_s();
    struct timespec limit = monotonic_time_after(fmax(until_time_s - now_s, 0));
    bool is_waiting;

    pthread_mutex_lock(&reader->lock);
    is_waiting = fmax(reader->last_duration_s, now_s - reader->busy_time_s)
                 <= patience_s;
    while (is_waiting && reader->is_busy)
        is_waiting =
            pthread_cond_timedwait(&reader->changed, &reader->lock, &limit)
            == 0;
    pthread_mutex_unlock(&reader->lock);
}

void reader_lock(struct reader *reader)
{
    pthread_mutex_lock(&reader->lock);
}

void reader_unlock(struct reader *reader)
{
    pthread_mutex_unlock(&reader->lock);
}
