/* Adds the raw counters up, and chooses the source of each meter. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "spank/sensors/meters/meter_set.h"

/* A less preferred source takes over once it covers this much more time. */
#define TAKEOVER_S 1.5
#define TAKEOVER_SHARE 0.01
/* Meters are read at different moments, and gauges lag. */
#define WHOLE_SHARE_MIN 0.8
#define WHOLE_CHECK_MIN_S 1.0

bool meter_covers_processors(const struct counter_spec *spec)
{
    return spec->kind == JM_METER_ENERGY
           && (spec->domain == JM_DOMAIN_NODE
               || spec->domain == JM_DOMAIN_PACKAGE);
}

bool meter_is_dram_traffic(const struct jm_meter *row)
{
    return row->kind == JM_METER_READ_BYTES || row->kind == JM_METER_WRITE_BYTES
           || row->kind == JM_METER_BYTES;
}

static struct meter *meter_for(struct meters *meters,
                               const struct counter_spec *spec, int32_t channel)
{
    struct meter *meter = meters->list;

    for (; meter < meters->list + meters->count; meter++)
        if (meter->row.kind == spec->kind && meter->row.domain == spec->domain
            && meter->row.index == spec->index && meter->row.channel == channel)
            return meter;
    meters->count++;
    meter->row = (struct jm_meter){
        .kind = spec->kind,
        .domain = spec->domain,
        .index = spec->index,
        .channel = channel,
        .flags = spec->foreign ? JM_METER_FOREIGN : 0,
    };
    return meter;
}

static struct source *source_for(struct meters *meters,
                                 const struct raw_counter *counter,
                                 int32_t channel)
{
    struct meter *meter = meter_for(meters, &counter->spec, channel);
    struct source *source = meters->sources;

    for (; source < meters->sources + meters->source_count; source++)
        if (source->meter == meter
            && source->first->priority == counter->priority)
            return source;
    meters->source_count++;
    *source = (struct source){.first = counter, .meter = meter};
    if (!meter->preferred)
        meter->preferred = source;
    return source;
}

static int compare_counters(const void *left, const void *right)
{
    const struct raw_counter *a = left, *b = right;

    if (a->priority != b->priority)
        return a->priority < b->priority ? -1 : 1;
    if (a->spec.index != b->spec.index)
        return a->spec.index < b->spec.index ? -1 : 1;
    if (a->spec.channel != b->spec.channel)
        return a->spec.channel < b->spec.channel ? -1 : 1;
    if (a->spec.kind != b->spec.kind)
        return a->spec.kind < b->spec.kind ? -1 : 1;
    if (a->spec.domain != b->spec.domain)
        return a->spec.domain < b->spec.domain ? -1 : 1;
    return a->spec.instance - b->spec.instance;
}

int meter_sources_build(struct meters *meters)
{
    struct raw_counter *end = meters->counters + meters->counter_count;
    size_t most = 2 * meters->counter_count + 1;

    meters->sources = calloc(most, sizeof(*meters->sources));
    meters->list = calloc(most, sizeof(*meters->list));
    if (!meters->sources || !meters->list)
        return -1;
    qsort(meters->counters, meters->counter_count, sizeof(*meters->counters),
          compare_counters);
    for (struct raw_counter *counter = meters->counters; counter < end;
         counter++)
        counter->source = source_for(meters, counter, JM_NONE);
    meters->count_without_channels = meters->count;
    for (struct raw_counter *counter = meters->counters; counter < end;
         counter++) {
        if (counter->spec.channel == JM_NONE)
            continue;
        counter->socket_source = counter->source;
        counter->source = source_for(meters, counter, counter->spec.channel);
    }
    return 0;
}

static void add_counter(struct source_sum *sum,
                        const struct accumulator *accumulator)
{
    enum fault fault = accumulator_fault(accumulator);
    /* An energy counter at zero is broken, but a memory channel may be empty.
     */
    bool silent = accumulator->total == 0 && !accumulator->rules.may_rest;

    if (silent && !fault)
        fault = FAULT_SILENT;
    sum->total += accumulator->total;
    sum->measured_s =
        fmin(sum->measured_s, silent ? 0 : accumulator_measured_s(accumulator));
    if (accumulator->total > 0)
        sum->proven_s = fmin(sum->proven_s, accumulator_proven_s(accumulator));
    sum->scaled |= accumulator->scaled;
    if (fault > sum->fault)
        sum->fault = fault;
}

/* Some systems list more channels than they have, and those read nonsense. */
static bool is_phantom(const struct accumulator *accumulator)
{
    return accumulator->total == 0
           && accumulator_fault(accumulator) == FAULT_IMPOSSIBLE;
}

static bool socket_has_traffic(const struct meters *meters, int32_t socket)
{
    for (size_t i = 0; i < meters->source_count; i++) {
        const struct source *source = &meters->sources[i];

        if (meter_is_dram_traffic(&source->meter->row)
            && source->meter->row.index == socket && source->sum.total > 0)
            return true;
    }
    return false;
}

/* Sets a source's total from the sum of its counters. The total must cover the
 * same time for all of them. So while one of them cannot be read, the total
 * stays as it is. If one turns out to have been stuck, the total goes back to
 * when all of them last moved.
 */
static void settle(const struct meters *meters, struct source *source)
{
    const struct jm_meter *row = &source->meter->row;
    struct source_sum *sum = &source->sum;

    if (isinf(sum->measured_s))
        sum->measured_s = 0;
    if (isinf(sum->proven_s))
        sum->proven_s = 0;
    if (meter_is_dram_traffic(row) && sum->total == 0
        && !socket_has_traffic(meters, row->index)) {
        sum->measured_s = 0;
        if (!sum->fault && row->channel == JM_NONE)
            sum->fault = FAULT_SILENT;
    }
    if (sum->proven_s > source->proven_s)
        source->proven_total = sum->total;
    source->proven_s = sum->proven_s;
    if (sum->measured_s > source->measured_s)
        source->total = sum->total;
    else if (sum->measured_s < source->measured_s)
        source->total = source->proven_total;
    source->measured_s = sum->measured_s;
}

static void compare_channels(struct meters *meters)
{
    struct raw_counter *end = meters->counters + meters->counter_count;

    for (struct raw_counter *counter = meters->counters; counter < end;
         counter++)
        if (counter->socket_source && counter->accumulator.total > 0)
            counter->socket_source->moved_time_s =
                fmax(counter->socket_source->moved_time_s,
                     counter->accumulator.moved_time_s);
    /* Where a channel has several events, one may be of remote traffic. */
    for (struct raw_counter *counter = meters->counters; counter < end;
         counter++)
        if (counter->socket_source && counter == counter->source->first)
            counter->accumulator.peer_moved_time_s =
                counter->socket_source->moved_time_s;
}

static void sum_sources(struct meters *meters)
{
    for (size_t i = 0; i < meters->source_count; i++)
        meters->sources[i].sum =
            (struct source_sum){.measured_s = INFINITY, .proven_s = INFINITY};
    for (size_t i = 0; i < meters->counter_count; i++) {
        const struct raw_counter *counter = &meters->counters[i];

        add_counter(&counter->source->sum, &counter->accumulator);
        if (is_phantom(&counter->accumulator) && counter->socket_source)
            counter->source->sum.measured_s = 0;
        else if (counter->socket_source)
            add_counter(&counter->socket_source->sum, &counter->accumulator);
    }
    for (size_t i = 0; i < meters->source_count; i++)
        settle(meters, &meters->sources[i]);
}

static bool has_figure(const struct meters *meters, const struct source *source)
{
    return source->measured_s > 0 && source->sum.fault != FAULT_TOO_SMALL
           && source->sum.fault != FAULT_AVERAGED
           && !(source->first->spec.estimate && meters->processors_measured);
}

static void choose_sources(struct meters *meters)
{
    for (size_t i = 0; i < meters->count; i++)
        meters->list[i].shown = meters->list[i].preferred;
    for (size_t i = 0; i < meters->source_count; i++) {
        const struct source *source = &meters->sources[i];
        const struct source *shown = source->meter->shown;

        if (has_figure(meters, source)
            && (!has_figure(meters, shown)
                || source->sum.proven_s * (1 - TAKEOVER_SHARE)
                       > shown->sum.proven_s + TAKEOVER_S))
            source->meter->shown = source;
    }
}

/* Whether it is one of the meters whose sum stands in for the node's. */
static bool is_part(const struct meter *meter)
{
    uint32_t domain = meter->row.domain;

    return meter->row.kind == JM_METER_ENERGY
           && (domain == JM_DOMAIN_PACKAGE || domain == JM_DOMAIN_DRAM
               || domain == JM_DOMAIN_GPU);
}

static double parts_power_w(const struct meters *meters)
{
    double power_w = 0;

    for (size_t i = 0; i < meters->count_without_channels; i++) {
        const struct meter *meter = &meters->list[i];

        if (is_part(meter) && meter->shown->measured_s >= WHOLE_CHECK_MIN_S)
            power_w += meter->shown->total / meter->shown->measured_s;
    }
    return power_w;
}

/* NaN unless a package is measured. */
static double parts_energy_j(const struct meters *meters)
{
    bool has_package = false;
    double energy_j = 0;

    for (size_t i = 0; i < meters->count_without_channels; i++) {
        const struct meter *meter = &meters->list[i];

        if (!is_part(meter) || !has_figure(meters, meter->shown))
            continue;
        energy_j += meter->shown->total;
        has_package |= meter->row.domain == JM_DOMAIN_PACKAGE;
    }
    return has_package ? energy_j : NAN;
}

static bool is_settled(const struct source *source)
{
    return source->measured_s >= LAGS_TO_SETTLE * source->first->spec.lag_s;
}

/* The vendor decides what psys, a BMC or an ACPI meter covers. One that reads
 * less than the node's parts cannot cover the node, and is left out.
 */
static void check_wholes(struct meters *meters)
{
    double least_w = WHOLE_SHARE_MIN * parts_power_w(meters);

    meters->processors_measured = false;
    for (size_t i = 0; i < meters->source_count; i++) {
        struct source *source = &meters->sources[i];
        const struct counter_spec *spec = &source->first->spec;

        if (!meter_covers_processors(spec) || spec->estimate)
            continue;
        if (source->measured_s > 0 && source->measured_s < spec->window_s)
            source->sum.fault = FAULT_AVERAGED;
        if (spec->domain == JM_DOMAIN_NODE && !spec->trusted
            && is_settled(source) && source->measured_s >= WHOLE_CHECK_MIN_S
            && source->total < least_w * source->measured_s)
            source->sum.fault = FAULT_TOO_SMALL;
        meters->processors_measured |= has_figure(meters, source);
    }
}

static void fill_row(struct meters *meters, struct meter *meter)
{
    struct source *source = &meters->sources[meter->shown - meters->sources];
    struct jm_meter *row = &meter->row;
    bool known = has_figure(meters, source);

    row->total = known ? source->total : NAN;
    if (known && !is_settled(source) && !isnan(parts_energy_j(meters)))
        row->total = lagging_meter_estimate_j(source, parts_energy_j(meters));
    row->measured_s = known ? source->measured_s : 0;
    row->flags &= ~(uint32_t)JM_METER_FAULTY;
    row->flags |= source->sum.fault ? JM_METER_FAULTY : 0;
    if (!known)
        row->quality = JM_QUALITY_MISSING;
    else if (source->first->spec.estimate || !is_settled(source))
        row->quality = JM_QUALITY_ESTIMATED;
    else
        row->quality =
            source->sum.scaled ? JM_QUALITY_SCALED : JM_QUALITY_MEASURED;
    /* Pads with zeros, as the row is written out whole. */
    strncpy(row->source, source->first->sensor->name, sizeof(row->source) - 1);
}

void meter_sources_update(struct meters *meters)
{
    compare_channels(meters);
    sum_sources(meters);
    choose_sources(meters);
    check_wholes(meters);
    choose_sources(meters);
    for (size_t i = 0; i < meters->count; i++)
        fill_row(meters, &meters->list[i]);
}
