/* The collector's side of a shared segment. The job can write anything into it.
 */
#ifndef SPANK_COLLECTOR_SEGMENT_SEGMENT_H
#define SPANK_COLLECTOR_SEGMENT_SEGMENT_H

#include <stdbool.h>
#include <stddef.h>

#include "common/records.h"
#include "jm/handshake.h"

/* What a rank's memory map calls its segment. */
#define SEGMENT_FILE_NAME "joulemark-segment"

/* What the descriptor at the same place in the handshake counts: one count adds
 * `weight` to the counter called `name`. Several may have the same name.
 */
struct segment_counter {
    const char *name;
    double weight;
};

/* What the collector knows of the rank without the segment. */
struct segment_owner {
    double start_time_s; /* no time in the segment is earlier than this */
    double end_time_s;   /* when it ended; the present if it is running */
    struct segment_counter counters[JM_HANDSHAKE_COUNTERS_MAX];
    size_t counter_count;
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

#endif
