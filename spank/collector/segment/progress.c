/* Reads just enough of a segment to tell whether its rank gets on. */
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "spank/collector/segment/segment.h"

static size_t read_rows(int fd, void *rows, size_t row_size, size_t count,
                        size_t offset)
{
    ssize_t size = pread(fd, rows, count * row_size, (off_t)offset);

    return size > 0 ? (size_t)size / row_size : 0;
}

/* Only the records of polls say which call is timed next. */
static void add_records(int fd, size_t first, size_t count,
                        struct segment_progress *progress)
{
    static struct jm_counter_record records[JM_SEGMENT_RECORDS_MAX];

    count = read_rows(fd, records, sizeof(*records), count,
                      offsetof(struct jm_segment, records)
                          + first * sizeof(*records));
    for (size_t i = 0; i < count; i++) {
        if (records[i].next_timed_count > 0)
            progress->poll_count += records[i].count;
        else
            progress->call_sum += records[i].count + records[i].ticks;
    }
}

bool segment_read_progress(int segment_fd, struct segment_progress *progress)
{
    struct jm_segment_thread threads[JM_SEGMENT_THREADS_MAX];
    struct jm_segment_header header;
    size_t thread_count;

    if (read_rows(segment_fd, &header, sizeof(header), 1, 0) != 1
        || header.version != JM_SEGMENT_VERSION || header.world_size <= 0)
        return false;
    *progress = (struct segment_progress){
        .world_size = (uint32_t)header.world_size,
        .is_finalized = header.flags & JM_RANK_FINALIZED};
    memcpy(progress->world_name, header.world_name,
           sizeof(progress->world_name) - 1);
    add_records(segment_fd, 0, MIN(header.record_count, JM_SEGMENT_RECORDS_MAX),
                progress);
    if (header.flags & JM_RANK_TABLE_FULL)
        add_records(segment_fd, JM_SEGMENT_RECORDS_MAX, JM_SEGMENT_CALLS_MAX,
                    progress);
    thread_count = read_rows(segment_fd, threads, sizeof(*threads),
                             MIN(header.thread_count, JM_SEGMENT_THREADS_MAX),
                             offsetof(struct jm_segment, threads));
    for (size_t i = 0; i < thread_count; i++)
        progress->is_in_call |= threads[i].entry_ticks > 0;
    return true;
}
