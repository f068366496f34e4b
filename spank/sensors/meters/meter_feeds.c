/* Adds pieces up, and chooses the source of each meter. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "spank/sensors/meters/meter_set.h"

/* A lesser source takes over once it covers this much more time. */
#define TAKEOVER_S 1.5
#define TAKEOVER_SHARE 0.01
/* Meters are read at different moments, and gauges lag. */
#define WHOLE_SHARE_MIN 0.8
#define WHOLE_CHECK_MIN_S 1.0

bool meter_covers_processors(const struct meter_offer *offer)
{
    return offer->kind == JM_METER_ENERGY
           && (offer->domain == JM_DOMAIN_NODE
               || offer->domain == JM_DOMAIN_PACKAGE);
}

static struct meter *meter_for(struct meters *meters,
                               const struct meter_offer *offer, int32_t channel)
{
    struct meter *meter = meters->list;

    for (; meter < meters->list + meters->count; meter++)
        if (meter->row.kind == offer->kind && meter->row.domain == offer->domain
            && meter->row.index == offer->index
            && meter->row.channel == channel)
            return meter;
    meters->count++;
    meter->row = (struct jm_meter){
        .kind = offer->kind,
        .domain = offer->domain,
        .index = offer->index,
        .channel = channel,
        .flags = offer->foreign ? JM_METER_FOREIGN : 0,
    };
    return meter;
}

static struct feed *feed_for(struct meters *meters, const struct piece *piece,
                             int32_t channel)
{
    struct meter *meter = meter_for(meters, &piece->offer, channel);
    struct feed *feed = meters->feeds;

    for (; feed < meters->feeds + meters->feed_count; feed++)
        if (feed->meter == meter && feed->first->rank == piece->rank)
            return feed;
    meters->feed_count++;
    *feed = (struct feed){.first = piece, .meter = meter};
    if (!meter->preferred)
        meter->preferred = feed;
    return feed;
}

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;

    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->offer.index != b->offer.index)
        return a->offer.index < b->offer.index ? -1 : 1;
    if (a->offer.channel != b->offer.channel)
        return a->offer.channel < b->offer.channel ? -1 : 1;
    if (a->offer.kind != b->offer.kind)
        return a->offer.kind < b->offer.kind ? -1 : 1;
    if (a->offer.domain != b->offer.domain)
        return a->offer.domain < b->offer.domain ? -1 : 1;
    return a->offer.piece - b->offer.piece;
}

int meter_feeds_build(struct meters *meters)
{
    struct piece *end = meters->pieces + meters->piece_count;
    size_t most = 2 * meters->piece_count + 1;

    meters->feeds = calloc(most, sizeof(*meters->feeds));
    meters->list = calloc(most, sizeof(*meters->list));
    if (!meters->feeds || !meters->list)
        return -1;
    qsort(meters->pieces, meters->piece_count, sizeof(*meters->pieces),
          compare_pieces);
    for (struct piece *piece = meters->pieces; piece < end; piece++)
        piece->feed = feed_for(meters, piece, JM_NONE);
    meters->count_without_channels = meters->count;
    for (struct piece *piece = meters->pieces; piece < end; piece++) {
        if (piece->offer.channel == JM_NONE)
            continue;
        piece->socket_feed = piece->feed;
        piece->feed = feed_for(meters, piece, piece->offer.channel);
    }
    return 0;
}

static void add_piece(struct feed_sum *sum, const struct tally *tally)
{
    enum fault fault = tally_fault(tally);
    /* Nothing that is powered uses no energy. A channel may be empty. */
    bool silent = tally->total == 0 && !tally->rules.may_rest;

    if (silent && !fault)
        fault = FAULT_SILENT;
    sum->total += tally->total;
    sum->measured_s =
        fmin(sum->measured_s, silent ? 0 : tally_measured_s(tally));
    if (tally->total > 0)
        sum->proven_s = fmin(sum->proven_s, tally_proven_s(tally));
    sum->scaled |= tally->scaled;
    if (fault > sum->fault)
        sum->fault = fault;
}

/* Some systems list more channels than they have, and those read nonsense. */
static bool is_phantom(const struct tally *tally)
{
    return tally->total == 0 && tally_fault(tally) == FAULT_IMPOSSIBLE;
}

static bool socket_has_traffic(const struct meters *meters, int32_t socket)
{
    for (size_t i = 0; i < meters->feed_count; i++) {
        const struct feed *feed = &meters->feeds[i];

        if (feed->meter->row.kind != JM_METER_ENERGY
            && feed->meter->row.index == socket && feed->sum.total > 0)
            return true;
    }
    return false;
}

/* A sum that lacks a piece is no total, so it waits for that piece. */
static void settle(const struct meters *meters, struct feed *feed)
{
    const struct jm_meter *row = &feed->meter->row;
    struct feed_sum *sum = &feed->sum;

    if (isinf(sum->measured_s))
        sum->measured_s = 0;
    if (isinf(sum->proven_s))
        sum->proven_s = 0;
    if (row->kind != JM_METER_ENERGY && sum->total == 0
        && !socket_has_traffic(meters, row->index)) {
        sum->measured_s = 0;
        if (!sum->fault && row->channel == JM_NONE)
            sum->fault = FAULT_SILENT;
    }
    if (sum->proven_s > feed->proven_s)
        feed->proven_total = sum->total;
    feed->proven_s = sum->proven_s;
    if (sum->measured_s > feed->measured_s)
        feed->total = sum->total;
    else if (sum->measured_s < feed->measured_s)
        feed->total = feed->proven_total;
    feed->measured_s = sum->measured_s;
}

static void compare_channels(struct meters *meters)
{
    struct piece *end = meters->pieces + meters->piece_count;

    for (struct piece *piece = meters->pieces; piece < end; piece++)
        if (piece->socket_feed && piece->tally.total > 0)
            piece->socket_feed->moved_time_s = fmax(
                piece->socket_feed->moved_time_s, piece->tally.moved_time_s);
    /* Where a channel has several events, one may be of remote traffic. */
    for (struct piece *piece = meters->pieces; piece < end; piece++)
        if (piece->socket_feed && piece == piece->feed->first)
            piece->tally.peer_moved_time_s = piece->socket_feed->moved_time_s;
}

static void sum_feeds(struct meters *meters)
{
    for (size_t i = 0; i < meters->feed_count; i++)
        meters->feeds[i].sum =
            (struct feed_sum){.measured_s = INFINITY, .proven_s = INFINITY};
    for (size_t i = 0; i < meters->piece_count; i++) {
        const struct piece *piece = &meters->pieces[i];

        add_piece(&piece->feed->sum, &piece->tally);
        if (is_phantom(&piece->tally) && piece->socket_feed)
            piece->feed->sum.measured_s = 0;
        else if (piece->socket_feed)
            add_piece(&piece->socket_feed->sum, &piece->tally);
    }
    for (size_t i = 0; i < meters->feed_count; i++)
        settle(meters, &meters->feeds[i]);
}

static bool has_figure(const struct meters *meters, const struct feed *feed)
{
    return feed->measured_s > 0 && feed->sum.fault != FAULT_TOO_SMALL
           && !(feed->first->offer.estimate && meters->processors_measured);
}

static void choose_feeds(struct meters *meters)
{
    for (size_t i = 0; i < meters->count; i++)
        meters->list[i].shown = meters->list[i].preferred;
    for (size_t i = 0; i < meters->feed_count; i++) {
        const struct feed *feed = &meters->feeds[i];
        const struct feed *shown = feed->meter->shown;

        if (has_figure(meters, feed)
            && (!has_figure(meters, shown)
                || feed->sum.proven_s * (1 - TAKEOVER_SHARE)
                       > shown->sum.proven_s + TAKEOVER_S))
            feed->meter->shown = feed;
    }
}

static double parts_power_w(const struct meters *meters)
{
    double power_w = 0;

    for (size_t i = 0; i < meters->count_without_channels; i++) {
        const struct meter *meter = &meters->list[i];
        uint32_t domain = meter->row.domain;

        if (meter->row.kind == JM_METER_ENERGY
            && (domain == JM_DOMAIN_PACKAGE || domain == JM_DOMAIN_DRAM
                || domain == JM_DOMAIN_GPU)
            && meter->shown->measured_s >= WHOLE_CHECK_MIN_S)
            power_w += meter->shown->total / meter->shown->measured_s;
    }
    return power_w;
}

/* What psys or an ACPI meter covers is up to the vendor. */
static void check_wholes(struct meters *meters)
{
    double least_w = WHOLE_SHARE_MIN * parts_power_w(meters);

    meters->processors_measured = false;
    for (size_t i = 0; i < meters->feed_count; i++) {
        struct feed *feed = &meters->feeds[i];
        const struct meter_offer *offer = &feed->first->offer;

        if (!meter_covers_processors(offer) || offer->estimate)
            continue;
        if (offer->domain == JM_DOMAIN_NODE
            && feed->measured_s >= WHOLE_CHECK_MIN_S
            && feed->total < least_w * feed->measured_s)
            feed->sum.fault = FAULT_TOO_SMALL;
        meters->processors_measured |= has_figure(meters, feed);
    }
}

static void fill_row(const struct meters *meters, struct meter *meter)
{
    const struct feed *feed = meter->shown;
    struct jm_meter *row = &meter->row;
    bool known = has_figure(meters, feed);

    row->total = known ? feed->total : NAN;
    row->measured_s = known ? feed->measured_s : 0;
    row->flags &= ~(uint32_t)JM_METER_FAULTY;
    row->flags |= feed->sum.fault ? JM_METER_FAULTY : 0;
    if (!known)
        row->quality = JM_QUALITY_MISSING;
    else if (feed->first->offer.estimate)
        row->quality = JM_QUALITY_ESTIMATED;
    else
        row->quality =
            feed->sum.scaled ? JM_QUALITY_SCALED : JM_QUALITY_MEASURED;
    /* Pads with zeros, as the row is written out whole. */
    strncpy(row->source, feed->first->sensor->name, sizeof(row->source) - 1);
}

void meter_feeds_update(struct meters *meters)
{
    compare_channels(meters);
    sum_feeds(meters);
    choose_feeds(meters);
    check_wholes(meters);
    choose_feeds(meters);
    for (size_t i = 0; i < meters->count; i++)
        fill_row(meters, &meters->list[i]);
}
