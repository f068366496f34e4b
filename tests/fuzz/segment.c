/* A shared segment that holds anything, or is cut short, as the collector reads
 * it.
 */
#include <assert.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/clock.h"
#include "jm/segment.h"
#include "spank/collector/segment/segment.h"
#include "tests/fuzz/fuzz.h"

/* Its first bytes say how much is cut off the segment. */
static int make_segment(struct fuzz_input input)
{
    int fd = memfd_create("segment", 0);
    uint32_t cut_bytes;
    int result;

    fuzz_take(&input, &cut_bytes, sizeof(cut_bytes));
    for (size_t i = 0; i < fuzz_segment_window_count; i++) {
        const struct fuzz_window *window = &fuzz_segment_windows[i];
        void *bytes = malloc(window->size);
        ssize_t written;

        assert(bytes);
        fuzz_take(&input, bytes, window->size);
        written = pwrite(fd, bytes, window->size, (off_t)window->offset);
        assert(written > 0);
        free(bytes);
    }
    result = ftruncate(fd, (off_t)(sizeof(struct jm_segment)
                                   - cut_bytes % sizeof(struct jm_segment)));
    assert(result == 0);
    return fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* As old as the clock, so that small numbers of ticks are in its life. */
    const struct segment_owner owner = {
        .end_time_s = clock_now_s(),
        .counters = {{"cycles", 1}, {"flops", 2}, {"flops", 8}},
        .counter_count = 3,
    };
    int fd = make_segment((struct fuzz_input){data, size});
    struct records records = {0};

    segment_add_records(fd, &owner, &records);
    close(fd);
    if (records.size > 0)
        fuzz_check_records(&records);
    return 0;
}
