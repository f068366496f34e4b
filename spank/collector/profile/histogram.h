/* One task's samples, counted by location, phase and activity. */
#ifndef SPANK_COLLECTOR_PROFILE_HISTOGRAM_H
#define SPANK_COLLECTOR_PROFILE_HISTOGRAM_H

#include "common/array.h"
#include "spank/collector/profile/locations.h"
#include "spank/collector/segment/segment.h"

/* Starts zeroed. A sample's phase is known only once that phase has ended. */
struct histogram {
    struct array fresh;  /* the samples since the last call to settle */
    struct array open;   /* counts in the phase that is still running */
    struct array closed; /* counts in all others */
    uint64_t next_boundary;
};

void histogram_add(struct histogram *histogram, uint64_t time_ns,
                   uint32_t location, enum jm_activity activity);

/* Finds the phases of the fresh samples. No later sample may be older than
 * `until_ns`. `segment_fd` is -1 if the task has no segment.
 */
void histogram_settle(struct histogram *histogram,
                      const struct locations *locations, int segment_fd,
                      uint64_t until_ns);

/* Adds SAMPLES. */
void histogram_add_records(const struct histogram *histogram,
                           const struct locations *locations,
                           const struct segment_phase_rows *phases,
                           double period_s, struct records *records);

void histogram_release(struct histogram *histogram);

#endif
