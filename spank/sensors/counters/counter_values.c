/* From readings to values: scaling, and finding the counters that are wrong. */
#include <math.h>
#include <unistd.h>

#include "spank/sensors/counters/counters.h"

/* No real counter is faster. Occupancy events add hundreds a cycle, and energy
 * comes in 2^-32 J.
 */
#define CYCLES_PER_NS_MAX 10.0
#define INSTRUCTIONS_PER_NS_MAX 128.0
#define CORE_COUNTS_PER_NS_MAX 4096.0
#define OTHER_COUNTS_PER_NS_MAX 1e5
/* A count and its times are not read at the same instant. */
#define SLACK_NS 1e6
#define HYBRID_SLACK 0.01

/* Cycles or instructions may stand still for this long while a task runs. */
#define STILL_NS_MAX 1e8
/* A long system call stops both, so that alone is a fault only past this share
 * of the task's time.
 */
#define STILL_SHARE_MAX 0.2

#define NEGLIGIBLE_SHARE 1e-3

/* Events miss a task's CPU time before its exec, and some of its exit. */
#define UNSEEN_CPU_SHARE_MAX 0.5
#define UNSEEN_CPU_MAX_S 0.25

static bool is_generic(const struct counter *counter, uint32_t id)
{
    return counter->code->type == PERF_TYPE_HARDWARE
           && (uint32_t)counter->code->config == id;
}

/* Whatever runs in user mode advances these. */
static bool must_advance(const struct counter *counter)
{
    return !counter->code->exclude_user
           && (is_generic(counter, PERF_COUNT_HW_CPU_CYCLES)
               || is_generic(counter, PERF_COUNT_HW_INSTRUCTIONS));
}

static double counts_per_ns_max(const struct counter *counter)
{
    if (is_generic(counter, PERF_COUNT_HW_CPU_CYCLES))
        return CYCLES_PER_NS_MAX;
    if (is_generic(counter, PERF_COUNT_HW_INSTRUCTIONS))
        return INSTRUCTIONS_PER_NS_MAX;
    return counter->code->kind != JM_NONE ? CORE_COUNTS_PER_NS_MAX
                                          : OTHER_COUNTS_PER_NS_MAX;
}

static bool add_reading(int fd, struct jm_perf_reading *sum)
{
    struct jm_perf_reading reading;

    if (read(fd, &reading, sizeof(reading)) != sizeof(reading))
        return false;
    sum->count += reading.count;
    sum->enabled_ns += reading.enabled_ns;
    sum->running_ns += reading.running_ns;
    return true;
}

static enum counter_fault take_reading(struct counter *counter)
{
    const struct jm_perf_reading last = counter->last;
    const int *thread_fds = counter->thread_fds.items;
    struct jm_perf_reading now = {0};

    if (!add_reading(counter->fd, &now))
        return COUNTER_VANISHED;
    for (size_t i = 0; i < counter->thread_fds.count; i++)
        if (!add_reading(thread_fds[i], &now))
            return COUNTER_VANISHED;
    /* Older kernels count an exiting thread twice for a moment, times and all.
     * The excess is in the total already, so wait until it is made good.
     */
    if (now.enabled_ns < last.enabled_ns || now.running_ns < last.running_ns)
        return COUNTER_SOUND;
    if (now.count < last.count)
        return COUNTER_BACKWARDS;
    counter->last = now;
    counter->gain = (struct jm_perf_reading){now.count - last.count,
                                             now.enabled_ns - last.enabled_ns,
                                             now.running_ns - last.running_ns};
    if ((double)counter->gain.count
        > counts_per_ns_max(counter)
              * ((double)counter->gain.running_ns + SLACK_NS))
        return COUNTER_IMPOSSIBLE;
    return COUNTER_SOUND;
}

/* How a task's last interval divides among the kinds of core. A counter is
 * enabled all the time, but time on another kind is not multiplexing.
 */
static void find_kind_shares(const struct counters *counters,
                             double shares[CORE_KINDS_MAX])
{
    size_t kind_count = counters->events->cores->kind_count;
    double sum_ns = 0;

    for (size_t kind = 0; kind < kind_count; kind++) {
        shares[kind] = 0;
        for (size_t i = 0; i < counters->count; i++)
            if (counters->list[i].code->kind == (int)kind)
                shares[kind] = fmax(shares[kind],
                                    (double)counters->list[i].gain.running_ns);
        sum_ns += shares[kind];
    }
    for (size_t kind = 0; kind < kind_count; kind++)
        shares[kind] = counters->target.cpu >= 0 ? 1
                       : sum_ns > 0              ? shares[kind] / sum_ns
                                                 : 1.0 / (double)kind_count;
}

/* An interval in which it never ran is left to the next in which it does. */
static void add_gain(struct counter *counter, double share)
{
    double running_ns = (double)counter->gain.running_ns;
    double due_ns = fmax(running_ns, share * (double)counter->gain.enabled_ns);

    if (share < 1 && due_ns < running_ns * (1 + HYBRID_SLACK))
        due_ns = running_ns;
    counter->due_ns += due_ns;
    counter->owed_ns += due_ns;
    counter->still_ns =
        counter->gain.count ? 0 : counter->still_ns + running_ns;
    counter->count += (double)counter->gain.count
                      * (running_ns > 0 ? counter->owed_ns / running_ns : 1);
    if (running_ns > 0)
        counter->owed_ns = 0;
}

/* Whether another counter saw this kind of core work in the last interval. */
static bool has_witness(const struct counters *counters,
                        const struct counter *counter)
{
    for (size_t i = 0; i < counters->count; i++) {
        const struct counter *other = &counters->list[i];

        if (other->code->kind == counter->code->kind && !other->fault
            && other->code->exclude_kernel
            && (double)other->gain.count > SLACK_NS)
            return true;
    }
    return false;
}

void counters_read(struct counters *counters)
{
    struct counter *end = counters->list + counters->count;
    double shares[CORE_KINDS_MAX];

    if (counters->count == 0)
        return;
    for (struct counter *counter = counters->list; counter < end; counter++) {
        counter->gain = (struct jm_perf_reading){0};
        if (!counter->fault)
            counter->fault = take_reading(counter);
    }
    find_kind_shares(counters, shares);
    for (struct counter *counter = counters->list; counter < end; counter++) {
        int kind = counter->code->kind;

        if (counter->fault)
            continue;
        add_gain(counter, kind == JM_NONE ? 1 : shares[kind]);
        if (must_advance(counter) && counter->still_ns > STILL_NS_MAX
            && has_witness(counters, counter))
            counter->fault = COUNTER_STUCK;
    }
}

/* Whether the cycles or instructions of a task's kind of core stand still. */
static bool is_frozen(const struct counters *counters, int kind)
{
    for (size_t i = 0; counters->target.pid >= 0 && i < counters->count; i++) {
        const struct counter *counter = &counters->list[i];

        if (counter->code->kind == kind && !counter->fault
            && must_advance(counter)
            && counter->still_ns
                   > STILL_SHARE_MAX * (double)counter->last.running_ns)
            return true;
    }
    return false;
}

/* These can pass: a counter may yet run, and a system call return. */
static enum counter_fault fault_of(const struct counters *counters,
                                   const struct counter *counter)
{
    if (counter->fault)
        return counter->fault;
    if (counter->last.running_ns == 0
        && counter->due_ns > HYBRID_SLACK * (double)counter->last.enabled_ns)
        return COUNTER_NEVER_RAN;
    if (counter->still_ns > STILL_NS_MAX
        && is_frozen(counters, counter->code->kind))
        return COUNTER_STUCK;
    return COUNTER_SOUND;
}

struct sum {
    enum counter_fault fault;
    double value;
    double running_ns, due_ns; /* of all terms */
    double enabled_ns;
    double kind_ns[CORE_KINDS_MAX]; /* on the kinds that count it */
};

static void add_term(struct sum *sum, const struct counter *counter,
                     double weight)
{
    double counted_ns = counter->due_ns - counter->owed_ns;

    if (counted_ns > 0)
        sum->value += weight * counter->count * counter->due_ns / counted_ns;
    sum->running_ns += (double)counter->last.running_ns;
    sum->due_ns += counter->due_ns;
    sum->enabled_ns = fmax(sum->enabled_ns, (double)counter->last.enabled_ns);
    if (counter->code->kind != JM_NONE)
        sum->kind_ns[counter->code->kind] = counter->due_ns;
}

static struct sum sum_terms(const struct counters *counters,
                            const struct event *event)
{
    struct sum sum = {0};

    for (size_t i = 0; i < event->term_count; i++) {
        const struct counter *counter =
            counters_find(counters, &event->terms[i].code);

        if (!counter)
            continue;
        add_term(&sum, counter, event->terms[i].weight);
        if (!sum.fault)
            sum.fault = fault_of(counters, counter);
    }
    return sum;
}

/* The share of the time that was spent on cores that can count the event. */
static double countable_share(const struct event *event, const struct sum *sum)
{
    double countable_ns = 0;

    for (size_t kind = 0; kind < CORE_KINDS_MAX; kind++)
        countable_ns += sum->kind_ns[kind];
    return event->on_some_cores ? fmin(1, countable_ns / sum->enabled_ns) : 1;
}

static void evaluate(const struct counters *counters, const struct event *event,
                     struct jm_counter *row)
{
    struct sum sum = sum_terms(counters, event);
    double share = countable_share(event, &sum);

    row->quality = JM_QUALITY_MISSING;
    row->value = NAN;
    row->coverage = 0;
    if (sum.fault || sum.enabled_ns == 0 || share < HYBRID_SLACK)
        return;
    /* Scaling can take a difference of two terms below zero. */
    row->value = fmax(0, sum.value) / share;
    row->coverage = share * (sum.due_ns > 0 ? sum.running_ns / sum.due_ns : 1);
    row->quality = share < 1 - NEGLIGIBLE_SHARE           ? JM_QUALITY_ESTIMATED
                   : row->coverage < 1 - NEGLIGIBLE_SHARE ? JM_QUALITY_SCALED
                                                          : JM_QUALITY_MEASURED;
}

size_t counters_rows(const struct counters *counters, struct jm_counter *rows)
{
    size_t count = 0;

    for (size_t i = 0; i < EVENTS_MAX; i++) {
        struct jm_counter *row = &rows[count];

        if (!counters_have(counters, i))
            continue;
        *row = (struct jm_counter){.cpu = counters->target.cpu};
        snprintf(row->name, sizeof(row->name), "%s",
                 counters->events->list[i].name);
        snprintf(row->unit, sizeof(row->unit), "%s",
                 counters->events->list[i].unit);
        evaluate(counters, &counters->events->list[i], row);
        count++;
    }
    return count;
}

double counters_value(const struct counters *counters, const char *name)
{
    const struct events *events = counters->events;
    const struct event *event = events ? events_find(events, name) : NULL;
    struct jm_counter row;

    if (!event || !counters_have(counters, (size_t)(event - events->list)))
        return NAN;
    evaluate(counters, event, &row);
    return row.value;
}

void counters_check_cpu_time(struct counters *counters, double cpu_s)
{
    double unseen_s = cpu_s - counters_value(counters, JM_COUNTER_CPU_TIME);

    if (unseen_s > UNSEEN_CPU_MAX_S && unseen_s > UNSEEN_CPU_SHARE_MAX * cpu_s)
        for (size_t i = 0; i < counters->count; i++)
            counters->list[i].fault = COUNTER_DETACHED;
}

void counters_explain(const struct counters *counters, struct notes *notes)
{
    static const char *const causes[] = {
        [COUNTER_NEVER_RAN] = "never got a counter",
        [COUNTER_VANISHED] = "could no longer be read",
        [COUNTER_BACKWARDS] = "ran backwards",
        [COUNTER_IMPOSSIBLE] = "read an impossible value",
        [COUNTER_STUCK] = "was stuck",
    };

    for (size_t i = 0; i < EVENTS_MAX; i++) {
        const struct event *event;
        struct sum sum;

        if (!counters_have(counters, i))
            continue;
        event = &counters->events->list[i];
        sum = sum_terms(counters, event);
        if (sum.fault == COUNTER_DETACHED)
            notes_add(
                notes, JM_TOPIC_COUNTERS,
                "run a program that its user can read and that is not set-id",
                "the kernel stopped counting a task's events when it "
                "started a set-id or unreadable program");
        else if (sum.fault)
            notes_add(notes, JM_TOPIC_COUNTERS,
                      sum.fault == COUNTER_NEVER_RAN
                          ? "name fewer events, or stop other users of the "
                            "counters, such as perf, PAPI or LIKWID"
                          : "run `joulemark doctor --validate` on that node",
                      "the event \"%s\" %s, and is missing where it did",
                      event->name, causes[sum.fault]);
        else if (countable_share(event, &sum) < 1 - NEGLIGIBLE_SHARE)
            notes_add(
                notes, JM_TOPIC_COUNTERS,
                "bind the tasks to the performance cores",
                "the event \"%s\" cannot be counted on every kind of core "
                "that the tasks ran on",
                event->name);
    }
}

double counters_phase_weight(const struct counters *counters,
                             const struct event *event,
                             const struct event_term *term)
{
    const struct counter *counter = counters_find(counters, &term->code);
    struct sum sum = sum_terms(counters, event);
    double share = countable_share(event, &sum);

    if (sum.fault || share < HYBRID_SLACK)
        return NAN;
    if (counter->last.enabled_ns == 0)
        return term->weight;
    return term->weight * counter->due_ns / (double)counter->last.enabled_ns
           / share;
}
