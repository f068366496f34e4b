/* A rank page that holds anything, or is cut short, as the collector reads it.
 */
#include <assert.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/clock.h"
#include "jm/rank_page.h"
#include "spank/collector/page/page.h"
#include "tests/fuzz/fuzz.h"

/* Its first bytes say how much is cut off the page. */
static int make_page(struct fuzz_input input)
{
    int fd = memfd_create("page", 0);
    uint32_t cut_bytes;
    int result;

    fuzz_take(&input, &cut_bytes, sizeof(cut_bytes));
    for (size_t i = 0; i < fuzz_page_window_count; i++) {
        const struct fuzz_window *window = &fuzz_page_windows[i];
        void *bytes = malloc(window->size);
        ssize_t written;

        assert(bytes);
        fuzz_take(&input, bytes, window->size);
        written = pwrite(fd, bytes, window->size, (off_t)window->offset);
        assert(written > 0);
        free(bytes);
    }
    result = ftruncate(fd, (off_t)(sizeof(struct jm_page)
                                   - cut_bytes % sizeof(struct jm_page)));
    assert(result == 0);
    return fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* As old as the clock, so that small numbers of ticks are in its life. */
    const struct page_owner owner = {
        .end_time_s = clock_now_s(),
        .counters = {{"cycles", 1}, {"flops", 2}, {"flops", 8}},
        .counter_count = 3,
    };
    int fd = make_page((struct fuzz_input){data, size});
    struct records records = {0};

    page_add_records(fd, &owner, &records);
    close(fd);
    if (records.size > 0)
        fuzz_check_records(&records);
    return 0;
}
