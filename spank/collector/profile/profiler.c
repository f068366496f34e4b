#include "spank/collector/profile/profiler.h"

#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "common/sorted.h"
#include "jm/options.h"
#include "spank/collector/profile/histogram.h"
#include "spank/collector/profile/threads.h"
#include "spank/system/loop.h"

#define PROCESSES_MAX 4096
/* A rank's log of phase boundaries should last for this long. */
#define DRAIN_GAP_S 1

struct profile {
    struct profiler *profiler;
    pid_t pid;
    int segment_fd;
    struct histogram histogram;
    struct threads threads;
};

struct process {
    uint64_t pid;
    struct profile *profile; /* NULL once that has ended */
    enum {
        PROCESS_BEFORE_EXEC, /* a task that still runs its launcher's code */
        PROCESS_RUNNING,
        PROCESS_EXITED,
    } state;
    struct address_space space;
};

struct profiler {
    struct locations *locations;
    struct notes *notes;
    struct rings *rings;
    struct loop_source timer;
    uint64_t period_ns;
    bool follows_cpus;
    unsigned tick_count;
    uint64_t drained_ns;
    struct array processes;
};

/* The collector's work grows with the rate and the CPUs. The rates are primes,
 * so that they do not keep step with a program's own timer.
 */
static int32_t default_rate_hz(void)
{
    long cpu_count = sysconf(_SC_NPROCESSORS_ONLN);

    if (cpu_count <= 24)
        return 251;
    return cpu_count <= 64 ? 97 : 47;
}

static struct process *process_at(const struct profiler *profiler, size_t index)
{
    return (struct process *)profiler->processes.items + index;
}

static struct process *find_process(const struct profiler *profiler, pid_t pid)
{
    return sorted_find(&profiler->processes, sizeof(struct process),
                       (uint64_t)pid);
}

static bool is_task(const struct process *process)
{
    return process->profile && (uint64_t)process->profile->pid == process->pid;
}

static void remove_process(struct profiler *profiler, struct process *process)
{
    address_space_release(&process->space);
    sorted_remove(&profiler->processes, sizeof(*process), process->pid,
                  process->pid + 1);
}

/* Takes the process's address space. */
static void add_process(struct profiler *profiler, struct process process)
{
    struct process *earlier = find_process(profiler, (pid_t)process.pid);

    if (earlier)
        remove_process(profiler, earlier);
    if (profiler->processes.count == PROCESSES_MAX
        || !sorted_insert(&profiler->processes, sizeof(process), &process))
        address_space_release(&process.space);
}

static enum jm_activity activity_in(const struct mapping *mapping)
{
    if (mapping && mapping->kind == LIBRARY_MPI)
        return JM_ACTIVITY_MPI;
    return mapping && mapping->kind == LIBRARY_OPENMP ? JM_ACTIVITY_OPENMP
                                                      : JM_ACTIVITY_WORK;
}

/* A system call's wrapper can have a small frame, with its return address below
 * words that earlier calls have left. So any address of the program's own code
 * makes the call work.
 */
static enum jm_activity activity_of_frame(const struct address_space *space,
                                          const struct ring_sample *sample)
{
    enum jm_activity activity = JM_ACTIVITY_WORK;

    for (size_t i = 0; i < RING_CALLER_WORDS; i++) {
        const struct mapping *mapping =
            address_space_find(space, sample->callers[i]);

        if (mapping && mapping->kind == LIBRARY_OTHER)
            return JM_ACTIVITY_WORK;
        if (activity == JM_ACTIVITY_WORK)
            activity = activity_in(mapping);
    }
    return activity;
}

/* The C library copies, yields and polls for MPI and for OpenMP too. */
static enum jm_activity activity_of(const struct address_space *space,
                                    const struct mapping *mapping,
                                    const struct ring_sample *sample)
{
    enum jm_activity activity;

    if (mapping && mapping->kind == LIBRARY_WRAPPERS && space->has_mpi)
        return JM_ACTIVITY_MPI;
    if (!mapping || mapping->kind != LIBRARY_RUNTIME)
        return activity_in(mapping);
    activity = activity_in(address_space_find(space, sample->callers[0]));
    return activity == JM_ACTIVITY_WORK && sample->in_kernel
               ? activity_of_frame(space, sample)
               : activity;
}

static void take_sample(struct profiler *profiler, struct process *process,
                        const struct ring_event *event)
{
    const struct ring_sample *sample = &event->sample;
    const struct mapping *mapping =
        address_space_find(&process->space, sample->address);
    enum jm_activity activity = activity_of(&process->space, mapping, sample);
    uint32_t location = sample->in_kernel ? LOCATION_KERNEL : LOCATION_UNKNOWN;

    if (mapping && !sample->in_kernel)
        location = locations_of_function(
            profiler->locations, mapping->file,
            mapping_offset(mapping, sample->address), event->pid);
    histogram_add(&process->profile->histogram, event->time_ns, location,
                  activity);
    threads_add_sample(&process->profile->threads, event->pid, sample,
                       activity);
}

static void take_fork(struct profiler *profiler, const struct ring_event *event)
{
    const struct process *parent = find_process(profiler, event->parent);
    struct process child = {.pid = (uint64_t)event->pid,
                            .state = PROCESS_RUNNING};

    if (!parent || parent->state != PROCESS_RUNNING)
        return;
    child.profile = parent->profile;
    address_space_copy(&child.space, &parent->space);
    add_process(profiler, child);
}

/* A task's own process is kept after its exit, for the sake of its mappings. */
static void take_news(struct profiler *profiler, struct process *process,
                      const struct ring_event *event)
{
    if (event->type == RING_EXEC) {
        address_space_release(&process->space);
        process->state = PROCESS_RUNNING;
    } else if (event->type == RING_MAP) {
        address_space_map(&process->space, profiler->locations, event->pid,
                          event->map);
    } else if (is_task(process)) {
        process->state = PROCESS_EXITED;
    } else {
        remove_process(profiler, process);
    }
}

static void take_event(void *context, const struct ring_event *event)
{
    struct profiler *profiler = context;
    struct process *process = find_process(profiler, event->pid);

    switch (event->type) {
    case RING_SAMPLE:
        if (process && process->state == PROCESS_RUNNING && process->profile)
            take_sample(profiler, process, event);
        break;
    case RING_FORK:
        take_fork(profiler, event);
        break;
    case RING_LOST:
        notes_add(profiler->notes, JM_TOPIC_FUNCTIONS,
                  "if many lack a name, choose a lower --joulemark-sample",
                  "the collector fell behind, so some samples are lost or have "
                  "no function");
        break;
    default:
        if (process && process->state != PROCESS_EXITED)
            take_news(profiler, process, event);
    }
}

void profiler_drain(struct profiler *profiler)
{
    uint64_t until_ns = jm_segment_monotonic_ns();

    if (!profiler)
        return;
    rings_drain(profiler->rings, until_ns, take_event);
    profiler->drained_ns = until_ns;
    for (size_t i = 0; i < profiler->processes.count; i++) {
        struct profile *profile = process_at(profiler, i)->profile;

        if (profile && profile->histogram.fresh.count > 0)
            histogram_settle(&profile->histogram, profiler->locations,
                             profile->segment_fd, until_ns);
    }
}

static void on_filling(void *context)
{
    profiler_drain(context);
}

/* Sleeping threads are sought at the first, second, fourth tick and so on. */
static void on_tick(void *context)
{
    struct profiler *profiler = context;
    unsigned count = ++profiler->tick_count;
    uint64_t expirations;

    if (read(profiler->timer.fd, &expirations, sizeof(expirations)) < 0)
        return;
    profiler_drain(profiler);
    if (profiler->period_ns == 0 || (count & (count - 1)) != 0)
        return;
    for (size_t i = 0; i < profiler->processes.count; i++) {
        struct process *process = process_at(profiler, i);

        if (process->state == PROCESS_RUNNING && process->profile
            && process->space.has_openmp)
            threads_find_sleeping(&process->profile->threads,
                                  (pid_t)process->pid, &process->space);
    }
}

static void note_failure(struct notes *notes)
{
    bool is_forbidden = errno == EACCES || errno == EPERM;

    notes_add(notes, JM_TOPIC_FUNCTIONS,
              is_forbidden
                  ? "ask the administrator to set kernel.perf_event_paranoid "
                    "to 2 or less, and to allow perf_event_open in containers"
                  : "check the limits on open files and locked memory, and "
                    "that the kernel has perf events",
              "functions, threads and source lines were not sampled: %s",
              strerror(errno));
}

struct profiler *profiler_create(struct locations *locations, int32_t rate_hz,
                                 bool has_many_tasks, struct notes *notes)
{
    static const struct itimerspec ticks = {{DRAIN_GAP_S, 0}, {DRAIN_GAP_S, 0}};
    struct profiler *profiler = calloc(1, sizeof(*profiler));

    if (!profiler)
        return NULL;
    if (rate_hz == 0)
        rate_hz = default_rate_hz();
    profiler->locations = locations;
    profiler->notes = notes;
    profiler->follows_cpus = has_many_tasks;
    profiler->period_ns =
        rate_hz == JM_SAMPLE_OFF ? 0 : (uint64_t)(1000000000 / rate_hz);
    profiler->rings = rings_create(profiler->period_ns, on_filling, profiler);
    profiler->timer = (struct loop_source){
        timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK), on_tick,
        profiler};
    if (profiler->rings
        && timerfd_settime(profiler->timer.fd, 0, &ticks, NULL) == 0
        && loop_add(&profiler->timer) == 0)
        return profiler;
    note_failure(notes);
    profiler_destroy(profiler);
    return NULL;
}

void profiler_destroy(struct profiler *profiler)
{
    if (!profiler)
        return;
    for (size_t i = 0; i < profiler->processes.count; i++)
        address_space_release(&process_at(profiler, i)->space);
    array_release(&profiler->processes);
    rings_destroy(profiler->rings);
    if (profiler->timer.fd >= 0) {
        loop_remove(&profiler->timer);
        close(profiler->timer.fd);
    }
    free(profiler);
}

static struct profile *create_profile(struct profiler *profiler, pid_t pid)
{
    struct profile *profile = calloc(1, sizeof(*profile));

    if (profile)
        *profile = (struct profile){
            .profiler = profiler, .pid = pid, .segment_fd = -1};
    return profile;
}

/* Following each of many tasks on each CPU would take tens of thousands of
 * descriptors. So root follows the step's CPUs, and drops what is not the
 * step's.
 */
struct profile *profiler_begin_task(struct profiler *profiler, pid_t pid,
                                    const struct cpu_list *cpus)
{
    struct profile *profile;

    if (!profiler)
        return NULL;
    if (profiler->follows_cpus && rings_follow_cpus(profiler->rings, cpus) < 0)
        profiler->follows_cpus = false;
    if (!profiler->follows_cpus
        && rings_follow_process(profiler->rings, pid) < 0) {
        note_failure(profiler->notes);
        return NULL;
    }
    profile = create_profile(profiler, pid);
    add_process(profiler,
                (struct process){.pid = (uint64_t)pid, .profile = profile});
    return profile;
}

struct profile *profiler_adopt(struct profiler *profiler, pid_t pid)
{
    struct process *process;

    profiler_drain(profiler);
    process = profiler ? find_process(profiler, pid) : NULL;
    if (!process)
        return NULL;
    process->profile = create_profile(profiler, pid);
    return process->profile;
}

/* A process that outlives its task may still start ranks, so it stays known. */
void profile_destroy(struct profile *profile)
{
    struct profiler *profiler = profile ? profile->profiler : NULL;

    if (!profile)
        return;
    for (size_t i = profiler->processes.count; i-- > 0;) {
        struct process *process = process_at(profiler, i);

        if (process->profile != profile)
            continue;
        process->profile = NULL;
        if (process->state != PROCESS_RUNNING)
            remove_process(profiler, process);
    }
    histogram_release(&profile->histogram);
    threads_release(&profile->threads);
    free(profile);
}

void profile_update(struct profile *profile)
{
    if (!profile)
        return;
    profiler_drain(profile->profiler);
    histogram_settle(&profile->histogram, profile->profiler->locations,
                     profile->segment_fd, profile->profiler->drained_ns);
}

void profile_set_segment(struct profile *profile, int segment_fd)
{
    if (!profile)
        return;
    profiler_drain(profile->profiler);
    profile->segment_fd = segment_fd;
    profile->histogram.next_boundary = 0;
}

const struct address_space *profile_address_space(const struct profile *profile)
{
    const struct process *process =
        profile ? find_process(profile->profiler, profile->pid) : NULL;

    return process && process->profile == profile ? &process->space : NULL;
}

uint64_t profile_locate_line(void *context, uint64_t address)
{
    const struct profile *profile = context;
    const struct address_space *space = profile_address_space(profile);
    const struct mapping *mapping =
        space ? address_space_find(space, address) : NULL;
    struct locations *locations = profile->profiler->locations;

    if (!mapping)
        return JM_LOCATION_UNKNOWN;
    return locations_id(locations,
                        locations_of_line(locations, mapping->file,
                                          mapping_offset(mapping, address),
                                          profile->pid));
}

void profile_add_records(const struct profile *profile,
                         const struct segment_phase_rows *phases,
                         struct records *records)
{
    double period_s;

    if (!profile)
        return;
    period_s = (double)profile->profiler->period_ns * 1e-9;
    histogram_add_records(&profile->histogram, profile->profiler->locations,
                          phases, period_s, records);
    threads_add_records(&profile->threads, period_s, records);
}
