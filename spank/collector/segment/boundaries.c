/* Finds the phase that a rank was in at a given time. */
#include <sys/param.h>
#include <unistd.h>

#include "spank/collector/segment/decoder.h"

#define PHASE_MASK ((1U << JM_SEGMENT_PHASE_BITS) - 1)

/* A boundary holds only the low bits of its time, so times are compared by
 * their difference.
 */
static bool ends_before(const struct boundaries *boundaries, size_t index,
                        uint64_t time_ns)
{
    double age_ns = (double)(int64_t)(boundaries->now_ns - time_ns);
    uint64_t ticks = boundaries->now_ticks
                     - (uint64_t)(int64_t)(age_ns * boundaries->ticks_per_ns);

    return (int64_t)(boundaries->log[index] - jm_segment_boundary(0, ticks))
           < 0;
}

static size_t count_before(const struct boundaries *boundaries,
                           uint64_t time_ns)
{
    size_t low = 0, high = boundaries->count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (ends_before(boundaries, middle, time_ns))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool read_log(int fd, uint64_t *log, size_t first, size_t count)
{
    off_t offset =
        (off_t)(offsetof(struct jm_segment, boundaries) + first * sizeof(*log));

    return count == 0
           || pread(fd, log, count * sizeof(*log), offset)
                  == (ssize_t)(count * sizeof(*log));
}

void boundaries_read(struct boundaries *boundaries, int segment_fd,
                     uint64_t *next, uint64_t until_ns)
{
    /* The rank goes on writing, over the oldest entries. */
    const size_t readable = JM_SEGMENT_BOUNDARIES - JM_SEGMENT_BOUNDARIES / 8;
    struct jm_segment_header header;
    size_t count, first, to_end;

    boundaries->count = 0;
    boundaries->has_gap = false;
    if (segment_fd < 0
        || pread(segment_fd, &header, sizeof(header), 0) != sizeof(header)
        || header.boundary_count == *next)
        return;
    count = MIN(header.boundary_count - *next, readable);
    first = (header.boundary_count - count) % JM_SEGMENT_BOUNDARIES;
    to_end = MIN(count, JM_SEGMENT_BOUNDARIES - first);
    if (!read_log(segment_fd, boundaries->log, first, to_end)
        || !read_log(segment_fd, boundaries->log + to_end, 0, count - to_end))
        return;
    boundaries->has_gap = count < header.boundary_count - *next;
    boundaries->count = count;
    boundaries->ticks_per_ns = decoder_ticks_per_ns(
        header.clock, &boundaries->now_ticks, &boundaries->now_ns);
    *next = header.boundary_count - count + count_before(boundaries, until_ns);
}

int boundaries_first_phase(const struct boundaries *boundaries)
{
    return boundaries->has_gap ? JM_SEGMENT_NO_PHASE
                               : (int)(boundaries->log[0] & PHASE_MASK);
}

int boundaries_phase_at(const struct boundaries *boundaries, uint64_t time_ns)
{
    size_t index = count_before(boundaries, time_ns);

    if (index == boundaries->count)
        return BOUNDARIES_OPEN;
    return index == 0 ? boundaries_first_phase(boundaries)
                      : (int)(boundaries->log[index] & PHASE_MASK);
}
