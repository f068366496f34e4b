/* Open perf events that follow one process or one CPU. */
#ifndef SPANK_SENSORS_COUNTERS_COUNTERS_H
#define SPANK_SENSORS_COUNTERS_COUNTERS_H

#include <sys/types.h>

#include "common/array.h"
#include "jm/handshake.h"
#include "jm/record.h"
#include "spank/sensors/counters/events.h"

struct counter_target {
    pid_t pid; /* with the threads and children that it starts; or -1 */
    int cpu;   /* or -1 */
    bool from_exec;
    bool uncore; /* only the EVENT_NODE events of this CPU, else only others */
};

enum counter_fault {
    COUNTER_SOUND,
    COUNTER_NEVER_RAN,
    COUNTER_VANISHED,
    COUNTER_BACKWARDS,
    COUNTER_IMPOSSIBLE,
    COUNTER_STUCK,
    COUNTER_DETACHED,
};

/* Events with the same code share one. */
struct counter {
    const struct event_code *code;
    int fd;
    struct array thread_fds;  /* int: of threads that are older than `fd` */
    enum counter_fault fault; /* for good */
    struct jm_perf_reading last;
    struct jm_perf_reading gain; /* in the last interval */
    double count;                /* scaled, interval by interval */
    double due_ns;               /* for how long it should have run */
    double owed_ns;              /* the part of that since it last ran */
    double still_ns;             /* for how long it has run without counting */
};

struct counters {
    const struct events *events;
    struct counter_target target;
    uint64_t opened; /* a bit for each event */
    struct counter *list;
    size_t count;
};

/* Opens what the kernel allows, and notes why it refused the rest. A CPU gets
 * no clock events. The events must outlive the counters.
 */
void counters_open(struct counters *counters, const struct events *events,
                   struct counter_target target, struct notes *notes);
void counters_close(struct counters *counters);

/* Also counts the process's other threads. Events follow only those that begin
 * after they were opened. `process_fd` is its directory in /proc.
 */
void counters_add_threads(struct counters *counters, int process_fd);

/* Forgets the events that take a counter, which frees those that the process's
 * children have inherited too.
 */
void counters_close_hardware(struct counters *counters);

static inline bool counters_have(const struct counters *counters, size_t event)
{
    return counters->opened >> event & 1;
}

/* NULL if the target has no use for this code, or it was refused. */
struct counter *counters_find(const struct counters *counters,
                              const struct event_code *code);

/* The rest is in counter_values.c. */
void counters_read(struct counters *counters);

/* The kernel takes a process's events away when it starts a set-id or
 * unreadable program, and they then read as if it had stopped. So all become
 * missing if they have seen far less than `cpu_s`, the CPU time that wait(2)
 * gave.
 */
void counters_check_cpu_time(struct counters *counters, double cpu_s);

/* Fills a row for each open event, as of the last read. Returns how many. */
size_t counters_rows(const struct counters *counters, struct jm_counter *rows);

/* NaN if it is not counted. */
double counters_value(const struct counters *counters, const char *name);

/* What a count of one term of an open event is worth, to a reader that scales
 * it up to all the time enabled, on whichever kind of core. NaN if the event is
 * missing.
 */
double counters_phase_weight(const struct counters *counters,
                             const struct event *event,
                             const struct event_term *term);

/* Notes why open events are missing, once no more readings will come. */
void counters_explain(const struct counters *counters, struct notes *notes);

#endif
