#include "spank/sensors/counters/counters.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/dir_list.h"

/* Each takes a descriptor for each event, and a job chooses how many it has. */
#define OLDER_THREADS_MAX 512

_Static_assert(EVENTS_MAX <= 64, "each event has a bit in `opened`");

static int open_code(const struct event_code *code,
                     struct counter_target target)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = code->type,
        .config = code->config,
        .config1 = code->config1,
        .config2 = code->config2,
        .read_format =
            PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .exclude_user = code->exclude_user,
        .exclude_kernel = code->exclude_kernel,
        .exclude_hv = code->exclude_kernel,
        .inherit = target.pid >= 0,
        .disabled = target.from_exec,
        .enable_on_exec = target.from_exec,
    };

    return (int)syscall(SYS_perf_event_open, &attr, target.pid, target.cpu, -1,
                        PERF_FLAG_FD_CLOEXEC);
}

static void note_refusal(const struct counters *counters,
                         const struct event *event, struct notes *notes)
{
    const char *cause = strerror(errno);
    const char *remedy = "check the event's name and the kernel's log";
    bool absent = errno == ENOENT || errno == EOPNOTSUPP || errno == ENODEV;
    bool forbidden = errno == EACCES || errno == EPERM;
    bool hardware = event->terms[0].code.kind != JM_NONE;
    bool all_alike = false;

    if (forbidden && counters->target.pid < 0) {
        notes_warn(
            notes, JM_TOPIC_COUNTERS,
            "use srun --joulemark, or have the administrator run sysctl "
            "kernel.perf_event_paranoid=0",
            "events of whole CPUs or sockets are not counted: the kernel "
            "does not let this user count them");
        return;
    }
    if (forbidden) {
        cause = "the kernel does not let this user count it";
        remedy = "use srun --joulemark, or lower kernel.perf_event_paranoid";
    } else if (errno == EMFILE || errno == ENFILE) {
        cause = "the collector is out of file descriptors";
        remedy = "name fewer events, or raise slurmd's hard limit on files";
    } else if (absent && hardware && !counters->events->cores->has_pmu) {
        cause = EVENT_NO_PMU_CAUSE;
        remedy = EVENT_NO_PMU_REMEDY;
        all_alike = true;
    } else if (absent || errno == EINVAL) {
        cause = "the kernel cannot count it on this processor";
        remedy = "choose from those that `joulemark events` lists";
    }
    if (all_alike && !event->named_by_user)
        notes_add(notes, JM_TOPIC_COUNTERS, remedy,
                  "cycles and the other hardware events are not counted: %s",
                  cause);
    else
        (event->named_by_user ? notes_warn : notes_add)(
            notes, JM_TOPIC_COUNTERS, remedy,
            "the event \"%s\" is not counted: %s", event->name, cause);
}

struct counter *counters_find(const struct counters *counters,
                              const struct event_code *code)
{
    for (size_t i = 0; i < counters->count; i++)
        if (event_code_equal(counters->list[i].code, code))
            return &counters->list[i];
    return NULL;
}

/* One CPU has one kind of core. */
static bool concerns(const struct counters *counters,
                     const struct event_code *code)
{
    const struct cores *cores = counters->events->cores;

    return counters->target.cpu < 0 || code->kind == JM_NONE
           || cores->kind_count == 1
           || cpu_list_has(&cores->kinds[code->kind].pmu.cpus,
                           counters->target.cpu);
}

/* Opens all its terms or none. Returns how many concern the target. */
static int open_event(struct counters *counters, const struct event *event)
{
    size_t first = counters->count;
    int term_count = 0;

    for (size_t i = 0; i < event->term_count; i++) {
        const struct event_code *code = &event->terms[i].code;
        int fd;

        if (!concerns(counters, code))
            continue;
        term_count++;
        if (counters_find(counters, code))
            continue;
        fd = open_code(code, counters->target);
        if (fd < 0) {
            int open_errno = errno;

            while (counters->count > first)
                close(counters->list[--counters->count].fd);
            errno = open_errno;
            return -1;
        }
        counters->list[counters->count++] =
            (struct counter){.code = code, .fd = fd};
    }
    return term_count;
}

static bool suits(const struct counters *counters, const struct event *event)
{
    struct pmu pmu;

    if (event->reach != EVENT_NODE)
        return !counters->target.uncore
               && !(counters->target.pid < 0 && event_is_clock(event));
    return counters->target.uncore
           && event_find_pmu(event, counters->events->cores->machine, &pmu) == 0
           && cpu_list_has(&pmu.cpus, counters->target.cpu);
}

/* The process has ended, or the CPU has gone offline. */
static bool is_gone(struct counter_target target)
{
    return errno == ESRCH || (errno == ENODEV && target.cpu >= 0);
}

void counters_open(struct counters *counters, const struct events *events,
                   struct counter_target target, struct notes *notes)
{
    size_t term_count = 1;

    for (size_t i = 0; i < events->count; i++)
        term_count += events->list[i].term_count;
    *counters = (struct counters){
        .events = events,
        .target = target,
        .list = calloc(term_count, sizeof(*counters->list)),
    };
    for (size_t i = 0; counters->list && i < events->count; i++) {
        const struct event *event = &events->list[i];
        int result = suits(counters, event) ? open_event(counters, event) : 0;

        if (result > 0)
            counters->opened |= 1ULL << i;
        else if (result < 0 && !is_gone(target))
            note_refusal(counters, event, notes);
    }
}

static void add_thread(struct counter *counter, int process_fd, pid_t thread)
{
    int fd = open_code(counter->code,
                       (struct counter_target){.pid = thread, .cpu = -1});
    char path[32];

    if (fd < 0) {
        if (errno != ESRCH)
            counter->fault = COUNTER_VANISHED;
        return;
    }
    /* By now, the id could be that of another user's process. */
    snprintf(path, sizeof(path), "task/%d", thread);
    if (faccessat(process_fd, path, F_OK, 0) < 0
        || !array_append(&counter->thread_fds, &fd, sizeof(fd), 1))
        close(fd);
}

void counters_add_threads(struct counters *counters, int process_fd)
{
    struct dir_list threads = dir_list_read(process_fd, "task");

    for (size_t i = 0; i < threads.count && i < OLDER_THREADS_MAX; i++) {
        pid_t thread = (pid_t)strtol(threads.entries[i]->d_name, NULL, 10);

        if (thread <= 0 || thread == counters->target.pid)
            continue;
        for (size_t j = 0; j < counters->count; j++)
            add_thread(&counters->list[j], process_fd, thread);
    }
    dir_list_release(&threads);
}

static void close_counter(struct counter *counter)
{
    const int *thread_fds = counter->thread_fds.items;

    for (size_t i = 0; i < counter->thread_fds.count; i++)
        close(thread_fds[i]);
    array_release(&counter->thread_fds);
    close(counter->fd);
}

void counters_close_hardware(struct counters *counters)
{
    size_t kept = 0;

    for (size_t i = 0; i < counters->events->count; i++)
        if (counters->events->list[i].terms[0].code.kind != JM_NONE)
            counters->opened &= ~(1ULL << i);
    for (size_t i = 0; i < counters->count; i++) {
        if (counters->list[i].code->kind == JM_NONE)
            counters->list[kept++] = counters->list[i];
        else
            close_counter(&counters->list[i]);
    }
    counters->count = kept;
}

void counters_close(struct counters *counters)
{
    for (size_t i = 0; i < counters->count; i++)
        close_counter(&counters->list[i]);
    free(counters->list);
    *counters = (struct counters){0};
}
