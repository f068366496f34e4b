/* The collector's side of a shared segment. The job can write anything into it.
 */
#ifndef SPANK_COLLECTOR_SEGMENT_SEGMENT_H
#define SPANK_COLLECTOR_SEGMENT_SEGMENT_H

#include <stdbool.h>
#include <stddef.h>

#include "common/records.h"
#include "jm/segment.h"

/* What a rank's memory map calls its segment. */
#define SEGMENT_FILE_NAME "joulemark-segment"

/* What the descriptor at the same place in the handshake counts: one count adds
 * `weight` to the counter called `name`. Several may have the same name.
 */
struct segment_counter {
    const char *name;
    double weight;
};

/* The row of PHASES, or JM_NONE, for each of the segment's phases. */
struct segment_phase_rows {
    size_t count;
    int32_t rows[JM_SEGMENT_PHASES_MAX];
    int32_t open; /* of the time since the last boundary */
};

/* What the collector knows of the rank without the segment. */
struct segment_owner {
    double start_time_s; /* no time in the segment is earlier than this */
    double end_time_s;   /* when it ended; the present if it is running */
    struct segment_counter counters[JM_HANDSHAKE_COUNTERS_MAX];
    size_t counter_count;
    double polling_s; /* so long it has waited by polling, if above 0 */
    /* Optional. Returns the id of the location at an address of the rank. */
    uint64_t (*locate)(void *context, uint64_t address);
    void *context;
    struct segment_phase_rows *phase_rows; /* optional; is filled in */
};

/* Returns the descriptor of a new segment, or -1 with errno. */
int segment_create(void);

/* The rank's time in MPI so far, with the calls under way. NaN before its first
 * call, and once its tables are full.
 */
double segment_mpi_s(int segment_fd);

/* Adds NAMES, RANK and the records that follow them, in bounded time. Adds
 * nothing if the rank has not written its segment.
 */
void segment_add_records(int segment_fd, const struct segment_owner *owner,
                         struct records *records);

/* Returns the signal with which the rank has just crashed, or 0. */
int segment_read_crash(int segment_fd, struct jm_stack_copy *stack);

/* What tells whether a rank's MPI makes progress. */
struct segment_progress {
    uint64_t
        call_sum; /* changes whenever a call that is no poll begins or ends */
    uint64_t poll_count;
    bool is_in_call;
    bool is_finalized;
    uint32_t world_size;
    char world_name[JM_SEGMENT_NAME_BYTES];
};

/* Returns false if the rank has not started MPI. */
bool segment_read_progress(int segment_fd, struct segment_progress *progress);

/* The phase boundaries that a rank has passed since they were last read. */
struct boundaries {
    size_t count;
    bool has_gap; /* some before the first have been overwritten */
    uint64_t now_ticks;
    uint64_t now_ns;
    double ticks_per_ns;
    uint64_t log[JM_SEGMENT_BOUNDARIES];
};

/* In place of a phase that has not ended, and so is not known yet. */
#define BOUNDARIES_OPEN (-1)

/* `next` starts as 0. It is moved past the boundaries before `until_ns`, which
 * like all these times is of the monotonic clock. `segment_fd` may be -1.
 */
void boundaries_read(struct boundaries *boundaries, int segment_fd,
                     uint64_t *next, uint64_t until_ns);

/* These return one of the segment's phases, unchecked. That is
 * JM_SEGMENT_NO_PHASE in a gap. The first needs at least one boundary.
 */
int boundaries_first_phase(const struct boundaries *boundaries);
int boundaries_phase_at(const struct boundaries *boundaries, uint64_t time_ns);

#endif
