/* Turns a copy of a shared segment into records. The counts in its header have
 * been cut down to the tables' sizes; every other number is checked before its
 * use.
 */
#ifndef SPANK_COLLECTOR_SEGMENT_DECODER_H
#define SPANK_COLLECTOR_SEGMENT_DECODER_H

#include "jm/segment.h"
#include "spank/collector/segment/segment.h"

/* Beside the segment's own: JM_SEGMENT_OTHER and the open automatic phase. */
#define DECODER_PHASES_MAX (JM_SEGMENT_PHASES_MAX + 2)
#define DECODER_CALLS_MAX (JM_SEGMENT_RECORDS_MAX + 2 * JM_SEGMENT_CALLS_MAX)
/* With the world's. */
#define DECODER_NAMES_MAX                                                      \
    (JM_SEGMENT_CALLS_MAX + DECODER_PHASES_MAX + JM_HANDSHAKE_COUNTERS_MAX + 1)
/* Names that overlap in the segment must not make a record larger than it. */
#define DECODER_NAMES_BYTES (JM_SEGMENT_TEXT_BYTES + 12 * JM_SEGMENT_NAME_BYTES)

struct decoder_names {
    size_t count;
    size_t size;
    uint32_t checksums[DECODER_NAMES_MAX];
    uint32_t offsets[DECODER_NAMES_MAX];
    char text[DECODER_NAMES_BYTES];
};

/* Large, and touched only as far as the segment is in use. */
struct decoder {
    struct jm_segment segment;
    size_t shared_record_count;

    double tick_s;
    uint64_t now_ticks;
    double now_time_s;

    struct jm_rank rank;
    double clock_reads; /* that the rank has made */
    struct decoder_names names;
    int32_t call_names[JM_SEGMENT_CALLS_MAX];
    int32_t phase_rows[JM_SEGMENT_PHASES_MAX]; /* by the segment's row */
    struct jm_phase phases[DECODER_PHASES_MAX];
    size_t phase_count;
    int32_t open_automatic_phase; /* a row of `phases`, or JM_NONE */
    struct jm_call calls[DECODER_CALLS_MAX];
    size_t call_count;
    bool is_helper[JM_SEGMENT_THREADS_MAX]; /* see struct jm_call */
    struct jm_phase_counter
        counters[DECODER_PHASES_MAX * JM_HANDSHAKE_COUNTERS_MAX];
    size_t counter_count;
};

static inline double decoder_at_most(double value, double most)
{
    return value < most ? value : most;
}

static inline double decoder_within(double value, double least, double most)
{
    return value < least ? least : decoder_at_most(value, most);
}

static inline double decoder_run_s(const struct decoder *decoder)
{
    return decoder->rank.end_time_s - decoder->rank.start_time_s;
}

/* clock.c. The cycle counter's rate is taken from the first start until it is
 * needed, so no rank waits for it, or has a say in it.
 */
void decoder_start_calibration(void);
void decoder_read_clocks(struct decoder *decoder);
/* Reads a clock of enum jm_segment_clock together with the monotonic one. */
double decoder_ticks_per_ns(uint32_t clock, uint64_t *ticks, uint64_t *ns);
/* The Unix time of a reading of the segment's clock. */
double decoder_time_s(const struct decoder *decoder, uint64_t ticks);
/* How long it is from then to the rank's end. */
double decoder_open_s(const struct decoder *decoder, uint64_t ticks);

/* names.c. Each gives the same index for the same text, and JM_NONE if that is
 * empty or there is no room.
 */
int32_t decoder_name(struct decoder *decoder, const char *text, size_t size);
int32_t decoder_segment_name(struct decoder *decoder, uint32_t offset);
int32_t decoder_call_name(struct decoder *decoder, uint32_t call);

/* phases.c. A row of `phases` is JM_NONE where there is none. */
void decoder_find_phases(struct decoder *decoder);
int32_t decoder_phase_row(const struct decoder *decoder, uint32_t segment_row);
/* Adds time to JM_SEGMENT_OTHER at the top, and returns its row. */
int32_t decoder_add_to_other(struct decoder *decoder, double time_s);
void decoder_add_timeline(const struct decoder *decoder,
                          struct records *records);

/* calls.c. This needs only the clocks, the records and the threads. */
double decoder_sum_mpi_s(const struct decoder *decoder);

/* These come after the phases. */
void decoder_find_calls(struct decoder *decoder);
void decoder_find_counters(struct decoder *decoder,
                           const struct segment_owner *owner);

/* traffic.c. These come after the calls. */
void decoder_add_sizes(const struct decoder *decoder, struct records *records);
void decoder_add_peers(const struct decoder *decoder, struct records *records);
void decoder_add_syncs(const struct decoder *decoder, struct records *records);

#endif
