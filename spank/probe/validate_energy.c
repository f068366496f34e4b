/* Checks the energy meters on a node that is first idle and then busy: that
 * each follows the load, that they agree, and how far a node's meter lags.
 */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "spank/probe/kernels.h"
#include "spank/probe/probe.h"

#define STEP_S 0.25
#define PHASE_S 1.5
/* A meter of the whole node needs longer to follow. */
#define NODE_IDLE_S 4.0
#define NODE_LOAD_S 16.0
#define POINTS_MAX 128
#define RISE_MIN 1.03
#define AGREEMENT_TOLERANCE 0.1
#define LAG_MAX_S 5.0
#define REPEAT                                                                 \
    "repeat on an idle node; if it stays, leave it out with [collect] meters"

static const enum jm_meter_source sources[] = {
    JM_SOURCE_CRAY, JM_SOURCE_COMMAND,  JM_SOURCE_IPMI,
    JM_SOURCE_PERF, JM_SOURCE_POWERCAP, JM_SOURCE_HWMON};
static const enum jm_domain domains[] = {JM_DOMAIN_PACKAGE, JM_DOMAIN_NODE};

/* One source's energy of one domain, summed over the packages. */
struct trace {
    char source[sizeof(((struct jm_meter *)NULL)->source)];
    struct jm_meter_point points[POINTS_MAX];
};

/* Each source is opened alone, so that no other stands in for it. */
struct recording {
    struct {
        struct machine machine;
        struct notes notes;
        struct meters *meters;
    } alone[JM_COUNT(sources)];
    struct trace traces[JM_COUNT(domains)][JM_COUNT(sources)];
    double times_s[POINTS_MAX];
    size_t count;
    size_t load_start; /* the last point of the idle time */
};

static void add_point(const struct meters *meters, enum jm_domain domain,
                      struct trace *trace, size_t index)
{
    for (size_t i = 0; i < meters_count_without_channels(meters); i++) {
        struct jm_meter meter = meters_get(meters, i);

        if (meter.kind != JM_METER_ENERGY || meter.domain != domain
            || isnan(meter.total))
            continue;
        memcpy(trace->source, meter.source, sizeof(trace->source));
        trace->points[index].total += meter.total;
        trace->points[index].measured_s = meter.measured_s;
    }
}

static void read_sources(struct recording *recording)
{
    for (size_t i = 0; i < JM_COUNT(sources); i++) {
        struct meters *meters = recording->alone[i].meters;

        if (!meters)
            continue;
        hardware_read_meters(meters);
        for (size_t j = 0; j < JM_COUNT(domains); j++)
            add_point(meters, domains[j], &recording->traces[j][i],
                      recording->count);
    }
    recording->times_s[recording->count++] = clock_now_s();
}

/* Returns how long the load must last, or 0 if there is nothing to check. */
static double open_sources(struct recording *recording,
                           const struct machine *real)
{
    double load_s = 0;

    for (size_t i = 0; i < JM_COUNT(sources); i++) {
        struct machine *machine = &recording->alone[i].machine;
        struct meters *meters;

        *machine = *real;
        machine->full_watts = 0;
        for (enum jm_meter_source other = 0; other < JM_SOURCE_COUNT; other++)
            if (other != sources[i])
                machine->meter_places[other] = JM_SOURCE_OFF;
        meters = meters_open(machine, &recording->alone[i].notes);
        recording->alone[i].meters = meters;
        for (size_t j = 0; meters && j < meters_count(meters); j++) {
            uint32_t domain = meters_get(meters, j).domain;

            if (domain == JM_DOMAIN_NODE || domain == JM_DOMAIN_PACKAGE)
                load_s = fmax(load_s,
                              domain == JM_DOMAIN_NODE ? NODE_LOAD_S : PHASE_S);
        }
    }
    return load_s;
}

/* Without a stream, the node rests. */
static void record(struct recording *recording, struct stream *stream,
                   double duration_s)
{
    double end_s = clock_now_s() + duration_s;

    do {
        double next_s = clock_now_s() + STEP_S;

        if (!stream)
            usleep((useconds_t)(1e6 * STEP_S));
        while (stream && clock_now_s() < next_s)
            stream_run(stream);
        read_sources(recording);
    } while (clock_now_s() < end_s && recording->count < POINTS_MAX);
}

static double mean_w(const struct trace *trace, size_t from, size_t to)
{
    return (trace->points[to].total - trace->points[from].total)
           / (trace->points[to].measured_s - trace->points[from].measured_s);
}

/* Of the second half of the load, by when a meter should have followed. */
static double load_w(const struct recording *recording,
                     const struct trace *trace)
{
    size_t last = recording->count - 1;

    return mean_w(trace, (recording->load_start + last) / 2, last);
}

/* The time until it showed half of the rise. */
static void judge_lag(const struct recording *recording,
                      const struct trace *trace, double half_w)
{
    size_t i = recording->load_start;
    double lag_s;

    while (i + 2 < recording->count && !(mean_w(trace, i, i + 1) >= half_w))
        i++;
    lag_s = recording->times_s[i] - recording->times_s[recording->load_start];
    rows_print_check(
        "energy_lag", lag_s <= LAG_MAX_S ? JM_STATUS_WORKS : JM_STATUS_WRONG,
        lag_s <= LAG_MAX_S ? NULL
                           : "it is too slow for short jobs; leave it out with "
                             "[collect] meters",
        "node (%s) followed the load after %.1f s", trace->source, lag_s);
}

static void judge_load(const struct recording *recording,
                       const struct trace *trace, enum jm_domain domain)
{
    double idle_w = mean_w(trace, 0, recording->load_start);
    double busy_w = load_w(recording, trace);
    bool rises = busy_w > RISE_MIN * idle_w;

    rows_print_check("energy_load", rises ? JM_STATUS_WORKS : JM_STATUS_WRONG,
                     rises ? NULL : REPEAT,
                     "%s (%s): %.0f W idle, %.0f W under load",
                     jm_domain_names[domain], trace->source, idle_w, busy_w);
    if (rises && domain == JM_DOMAIN_NODE)
        judge_lag(recording, trace, (idle_w + busy_w) / 2);
}

/* Two sources of the packages must be equal, and the node holds the packages.
 */
static void judge_agreement(const struct recording *recording,
                            const struct trace *packages,
                            const struct trace *trace, enum jm_domain domain)
{
    double packages_w = load_w(recording, packages);
    double power_w = load_w(recording, trace);
    bool agrees = power_w >= (1 - AGREEMENT_TOLERANCE) * packages_w
                  && (domain == JM_DOMAIN_NODE
                      || power_w <= (1 + AGREEMENT_TOLERANCE) * packages_w);

    rows_print_check(
        "energy_sources", agrees ? JM_STATUS_WORKS : JM_STATUS_WRONG,
        agrees ? NULL : REPEAT, "%s (%s) read %.0f W, and package (%s) %.0f W",
        jm_domain_names[domain], trace->source, power_w, packages->source,
        packages_w);
}

/* Returns whether any source gave a figure. */
static bool judge(const struct recording *recording)
{
    const struct trace *packages = NULL;
    bool found = false;

    for (size_t i = 0; i < JM_COUNT(domains); i++) {
        for (size_t j = 0; j < JM_COUNT(sources); j++) {
            const struct trace *trace = &recording->traces[i][j];

            if (!*trace->source)
                continue;
            found = true;
            judge_load(recording, trace, domains[i]);
            if (packages)
                judge_agreement(recording, packages, trace, domains[i]);
            else if (domains[i] == JM_DOMAIN_PACKAGE)
                packages = trace;
        }
    }
    return found;
}

void validate_energy(const struct probe *probe, struct stream *stream)
{
    static struct recording recording;
    double load_s = open_sources(&recording, &probe->machine);

    if (load_s > 0) {
        read_sources(&recording);
        record(&recording, NULL, fmin(load_s, NODE_IDLE_S));
        recording.load_start = recording.count - 1;
        record(&recording, stream, load_s);
    }
    if (!judge(&recording))
        rows_print_check("energy_load", JM_STATUS_MISSING,
                         "see `joulemark doctor`",
                         "no meter of the node or its packages gave a figure");
    for (size_t i = 0; i < JM_COUNT(sources); i++)
        meters_close(recording.alone[i].meters);
}
